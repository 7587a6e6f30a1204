import { ChevronDown, ChevronRight, Ellipsis, Plus } from "lucide-react";
import { type CSSProperties, useState } from "react";
import { AddClassesDialog } from "../classes/AddClassesDialog";
import { useChangeClass } from "../classes/useChangeClass";
import { count } from "../lib/format";
import { useClassTree, useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { ClassChanges } from "./ClassChanges";
import { ClassDialog } from "./ClassDialog";
import { NameInput } from "./NameInput";

const SHOWN = 30;
const SHOWN_IN_TREE = 300;

export function ClassesCard() {
  const { classes } = useProject();
  const [query, setQuery] = useState("");
  const [adding, setAdding] = useState(false);
  const tree = useClassTree();
  const isSearching = query.trim() !== "";
  // A large tree starts closed, and a small one open.
  const [flipped, setFlipped] = useState<string[]>([]);
  const isOpen = (id: string) => flipped.includes(id) === classes.length > SHOWN;
  const matches = isSearching
    ? tree.search(query)
    : tree.ordered.filter(({ id }) => tree.ancestors(id).every((above) => isOpen(above.id)));
  const shown = matches.slice(0, tree.isFlat || isSearching ? SHOWN : SHOWN_IN_TREE);
  const flip = (id: string) =>
    setFlipped(flipped.includes(id) ? flipped.filter((each) => each !== id) : [...flipped, id]);
  const rename = useChangeClass();
  const [openId, setOpenId] = useState<string>();
  const opened = classes.find((each) => each.id === openId);
  const add = (
    <button className="button" onClick={() => setAdding(true)}>
      <Plus /> Add classes
    </button>
  );
  return (
    <Card
      title="Classes"
      about={
        classes.length > 0
          ? "Rename, describe, merge or delete a class at any time, or put it under another."
          : "None yet."
      }
      action={add}
    >
      {classes.length > SHOWN && (
        <input
          className="input"
          type="search"
          aria-label="Find a class"
          placeholder={`Find among ${count(classes.length)} classes`}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
      )}
      <ErrorNotice error={rename.error} />
      <ul className="class-names" data-tree={!tree.isFlat}>
        {shown.map(({ id, name }) => (
          <li key={id} style={{ "--depth": isSearching ? 0 : tree.ancestors(id).length } as CSSProperties}>
            {tree.isInner(id) && !isSearching && (
              <button
                className="button quiet icon"
                aria-label={`Classes under ${name}`}
                aria-expanded={isOpen(id)}
                onClick={() => flip(id)}
              >
                {isOpen(id) ? <ChevronDown /> : <ChevronRight />}
              </button>
            )}
            <NameInput
              label={`Name of ${name}`}
              name={name}
              onRename={(renamed) => rename.mutate({ id, name: renamed })}
            />
            {isSearching && !tree.isFlat && <span className="soft small clip">{tree.trail(id)}</span>}
            <button
              className="button quiet icon"
              aria-label={`Describe, merge or delete ${name}`}
              onClick={() => setOpenId(id)}
            >
              <Ellipsis />
            </button>
          </li>
        ))}
      </ul>
      {matches.length > shown.length && (
        <p className="soft small">Search to reach the other {count(matches.length - shown.length)}.</p>
      )}
      <ClassChanges />
      {opened && <ClassDialog value={opened} onClose={() => setOpenId(undefined)} />}
      {adding && <AddClassesDialog onClose={() => setAdding(false)} />}
    </Card>
  );
}
