import { Check, ChevronDown, ChevronRight } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import type { ProjectClass } from "../../api/types";
import { treeOf } from "../../classes/tree";
import { count } from "../../lib/format";
import type { ClassKeys } from "../keys/useClassKeys";
import "./tree.css";

const FIRST_ROWS = 100;

interface Props {
  classes: ProjectClass[];
  keys: ClassKeys;
  suggestedId?: string;
  /** Given where a pick ticks a class, and does not answer. */
  ticked?: ReadonlySet<string>;
  /** The classes that come before all others, with those below them. */
  firstIds?: readonly string[];
  onPick: (picked: ProjectClass) => void;
}

export function ClassList(list: Props) {
  const { classes, firstIds = [] } = list;
  const tree = treeOf(classes);
  const first = firstIds.flatMap((id) => tree.get(id) ?? []);
  const density = classes.length <= 4 ? "few" : classes.length <= 12 && tree.isFlat ? "some" : "many";
  return (
    // Another key scrolls it back to the top.
    <div
      key={firstIds.join()}
      className="class-list"
      data-density={density}
      role="group"
      aria-label="Classes"
    >
      {first.length > 0 && (
        <>
          <Siblings list={list} classes={first} />
          <hr />
        </>
      )}
      <Siblings list={list} classes={others(list, null)} />
    </div>
  );
}

function others({ classes, firstIds }: Props, parentId: string | null): ProjectClass[] {
  const children = treeOf(classes).childrenOf(parentId);
  return firstIds?.length ? children.filter(({ id }) => !firstIds.includes(id)) : children;
}

/** Those without children come first, so that none seems to belong to the branch above it. */
function Siblings({ list, classes }: { list: Props; classes: ProjectClass[] }) {
  const [showAll, setShowAll] = useState(false);
  const tree = treeOf(list.classes);
  const shown = classes.filter(({ id }, at) => showAll || at < FIRST_ROWS || list.ticked?.has(id));
  return (
    <>
      {shown.map((each, at) => !tree.isInner(each.id) && buttonFor(list, each, at === 0))}
      {shown.map((each) => tree.isInner(each.id) && <Branch key={each.id} list={list} parent={each} />)}
      {shown.length < classes.length && (
        <button className="button quiet class-list-more" onClick={() => setShowAll(true)}>
          Show all {count(classes.length)}
        </button>
      )}
    </>
  );
}

/** Among many classes a branch starts closed. */
function Branch({ list, parent }: { list: Props; parent: ProjectClass }) {
  const isLarge = list.classes.length > FIRST_ROWS;
  const [opened, setOpened] = useState(list.firstIds?.includes(parent.id) ?? false);
  const isOpen = opened || !isLarge;
  const children = others(list, parent.id);
  return (
    <div className="class-branch" role="group" aria-label={parent.name}>
      <div className="class-parent">
        {buttonFor(list, parent, false)}
        {isLarge && (
          <button
            className="button numeric"
            data-repeats
            aria-label={`${count(children.length)} under ${parent.name}`}
            aria-expanded={isOpen}
            onClick={() => setOpened(!isOpen)}
          >
            {count(children.length)} {isOpen ? <ChevronDown /> : <ChevronRight />}
          </button>
        )}
      </div>
      {isOpen && children.length > 0 && (
        <div className="class-children">
          <Siblings list={list} classes={children} />
        </div>
      )}
    </div>
  );
}

function buttonFor({ keys, suggestedId, ticked, onPick }: Props, value: ProjectClass, isFirst: boolean) {
  return (
    <ClassButton
      key={value.id}
      value={value}
      cap={value.key && keys.classes.has(value.key) ? value.key : undefined}
      isFirst={isFirst}
      suggested={value.id === suggestedId}
      ticked={ticked?.has(value.id)}
      onPick={onPick}
    />
  );
}

interface ButtonProps {
  value: ProjectClass;
  cap: string | undefined;
  isFirst: boolean;
  suggested: boolean;
  ticked: boolean | undefined;
  onPick: Props["onPick"];
}

const ClassButton = memo(function ClassButton(props: ButtonProps) {
  const { value, cap, isFirst, suggested, ticked, onPick } = props;
  const isTick = ticked !== undefined;
  return (
    <button
      className="class-button"
      data-suggested={suggested}
      // A tick brings no next image, so quick taps in a row are all meant.
      data-repeats={isTick || undefined}
      aria-pressed={ticked}
      title={value.description ? `${value.name}: ${value.description}` : value.name}
      aria-keyshortcuts={cap}
      // The search reaches these; a thousand tab stops would bury what follows.
      tabIndex={cap || isFirst ? undefined : -1}
      onClick={() => onPick(value)}
    >
      {cap && <kbd aria-hidden>{cap}</kbd>}
      <span>{breakable(value.name)}</span>
      {isTick && <TickBox ticked={ticked} />}
    </button>
  );
});

export function TickBox({ ticked }: { ticked: boolean }) {
  return (
    <i className="tick-box" data-ticked={ticked}>
      {ticked && <Check />}
    </i>
  );
}

/** Lets a name like PermanentCrop or sea_lake wrap between its words. */
function breakable(name: string): ReactNode[] {
  return name.split(/(?<=\p{Ll})(?=\p{Lu})|(?<=_)/u).flatMap((word, at) => [word, <wbr key={at} />]);
}
