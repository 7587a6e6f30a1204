import { Plus, Search } from "lucide-react";
import {
  type ComponentProps,
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  useId,
  useMemo,
  useState,
} from "react";
import type { ProjectClass } from "../../api/types";
import { named } from "../../classes/search";
import { type ClassTree, treeOf } from "../../classes/tree";
import { count } from "../../lib/format";
import type { ClassKeys } from "../keys/useClassKeys";
import { TickBox } from "./ClassList";

const MATCHES = 40;

interface Props {
  classes: ProjectClass[];
  keys: ClassKeys;
  inputRef: RefObject<HTMLInputElement | null>;
  /** As in the list. */
  ticked?: ReadonlySet<string>;
  firstIds?: readonly string[];
  onPick: (picked: ProjectClass) => void;
  /** Absent for those who may not add classes. */
  onCreate?: (name: string) => void;
  /** Stands beside the field. */
  action?: ReactNode;
  /** Shown while nothing is typed. */
  children: ReactNode;
}

/** Those under `firstIds` come first, unless another has the very name. */
function arranged(tree: ClassTree, found: ProjectClass[], name: string, firstIds: readonly string[] = []) {
  const near = new Set([named(found, name), ...firstIds.flatMap((id) => tree.below(id))]);
  const first = firstIds.length > 0 ? found.filter((each) => near.has(each)) : [];
  return [...new Set([...first, ...found.slice(0, MATCHES)])].slice(0, MATCHES);
}

export function ClassSearch(props: Props) {
  const { classes, keys, inputRef, ticked, firstIds, onPick, onCreate, action, children } = props;
  const id = useId();
  const [query, setQuery] = useState("");
  const [moved, setMoved] = useState<number>();
  const tree = treeOf(classes);
  // Prepared now, so that the first letter does not wait for it.
  const { search } = tree;
  const name = query.trim();
  const areMany = classes.length > 12;
  const matches = useMemo(
    () => (name ? arranged(tree, search(name), name, firstIds) : []),
    [tree, search, name, firstIds],
  );
  const creatable = onCreate !== undefined && name !== "" && !named(classes, name);
  const last = matches.length - (creatable ? 0 : 1);
  // The row that adds a class is never the default, so that no typo and no number of Enters make a class.
  const active = moved ?? (matches.length > 0 ? 0 : -1);

  function type(text: string) {
    setQuery(text);
    setMoved(undefined);
  }

  function leave() {
    type("");
    inputRef.current?.blur();
  }

  function choose(index: number) {
    const match = matches[index];
    if (match) onPick(match);
    else if (creatable) onCreate(name);
    else return;
    leave();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Escape") leave();
    else if (event.key === "ArrowDown") setMoved(Math.min(active + 1, last));
    else if (event.key === "ArrowUp") setMoved(Math.max(active - 1, Math.min(active, 0)));
    else if (event.key !== "Enter") return;
    else if (name === "") leave();
    else if (!event.repeat) confirm(event.shiftKey);
    event.preventDefault();
  }

  function confirm(asNewClass: boolean) {
    if (asNewClass && creatable) choose(last);
    else if (active >= 0) choose(active);
  }

  return (
    <>
      <div className="class-search row" data-many={areMany}>
        {keys.letters && <kbd aria-hidden>/</kbd>}
        <Search />
        <input
          ref={inputRef}
          className="input"
          role="combobox"
          aria-label="Find a class"
          aria-expanded={last >= 0}
          aria-controls={id}
          aria-activedescendant={name && active >= 0 ? `${id}-${active}` : undefined}
          placeholder={areMany ? `Find among ${count(classes.length)} classes` : "Find a class"}
          aria-keyshortcuts="/"
          autoComplete="off"
          autoCapitalize="none"
          spellCheck={false}
          value={query}
          onChange={(event) => type(event.target.value)}
          onKeyDown={onKeyDown}
        />
        {action}
      </div>
      {name !== "" && matches.length === 0 && (
        <p className={last < 0 ? "soft small grow" : "soft small"} role="status">
          No class matches.
        </p>
      )}
      {name === "" && children}
      {last >= 0 && (
        <div
          id={id}
          className="class-list"
          data-density="results"
          role="listbox"
          aria-label="Matching classes"
        >
          {matches.map((each, index) => (
            <Option
              key={each.id}
              id={`${id}-${index}`}
              active={index === active}
              onClick={() => choose(index)}
            >
              <span>
                {each.name} {each.parent_id && <small className="class-trail">{tree.trail(each.id)}</small>}
              </span>
              {index === active && <kbd aria-hidden>Enter</kbd>}
              {ticked && <TickBox ticked={ticked.has(each.id)} />}
            </Option>
          ))}
          {creatable && (
            <Option id={`${id}-${last}`} active={last === active} onClick={() => choose(last)}>
              <Plus />
              <span>
                Add “{name}” and {ticked ? "tick it" : "label"}
              </span>
              <kbd aria-hidden>{active === last ? "Enter" : "Shift Enter"}</kbd>
            </Option>
          )}
        </div>
      )}
    </>
  );
}

function Option({ active, ...option }: { active: boolean } & ComponentProps<"div">) {
  return (
    <div
      {...option}
      ref={active ? reveal : undefined}
      className="class-button"
      role="option"
      aria-selected={active}
    />
  );
}

function reveal(option: HTMLElement | null): void {
  option?.scrollIntoView({ block: "nearest" });
}
