import { BookOpen, MessageSquareText, Plus } from "lucide-react";
import { type ComponentProps, type RefObject, useState } from "react";
import type { ProjectClass } from "../../api/types";
import { AddClassesDialog } from "../../classes/AddClassesDialog";
import { ClassGuide, isExplained } from "../../classes/ClassGuide";
import { leftOpen } from "../../classes/ticks";
import { useCanAddClasses } from "../../classes/useAddClasses";
import { useNewClass } from "../../classes/useNewClass";
import { useSelected } from "../../lib/store";
import { useNoun } from "../../media/nouns";
import { useClassTree, useIsMultiLabel, useProject } from "../../projects/queries";
import { ticksOn } from "../answering";
import type { ClassKeys } from "../keys/useClassKeys";
import type { LabelingQueue } from "../queue/queue";
import { type Screen, visibleCard } from "../stage/screen";
import { ClassList } from "./ClassList";
import { ClassSearch } from "./ClassSearch";

interface Props {
  queue: LabelingQueue;
  screen: Screen;
  keys: ClassKeys;
  searchRef: RefObject<HTMLInputElement | null>;
  onPick: (picked: ProjectClass) => void;
  onNote: () => void;
}

export function ClassPanel({ queue, screen, keys, searchRef, onPick, onNote }: Props) {
  const noun = useNoun();
  const { classes } = useProject();
  const canAdd = useCanAddClasses();
  const newClass = useNewClass();
  const hasImage = useSelected(screen, ({ card }) => card !== undefined);
  const [adding, setAdding] = useState(false);
  const [reading, setReading] = useState(false);
  const marks = useMarks(screen);

  function createAndLabel(name: string) {
    const imageId = queue.state.shownId;
    // The user may have moved on while the class was being made.
    newClass.create(name, (made) => queue.state.shownId === imageId && onPick(made));
  }

  const buttons = (
    <>
      {classes.some(isExplained) && (
        <button className="button" onClick={() => setReading(true)}>
          <BookOpen /> Guide
        </button>
      )}
      <button
        className="button icon"
        title={`Leave a note, or pass the ${noun.one} to a reviewer`}
        aria-label="Note"
        aria-keyshortcuts=";"
        disabled={!hasImage}
        onClick={onNote}
      >
        <MessageSquareText />
      </button>
      {canAdd && (
        <button
          className="button icon"
          title="Add classes"
          aria-label="Add classes"
          onClick={() => setAdding(true)}
        >
          <Plus />
        </button>
      )}
    </>
  );
  return (
    <>
      <ClassSearch
        classes={classes}
        keys={keys}
        inputRef={searchRef}
        onPick={onPick}
        {...marks}
        onCreate={canAdd ? createAndLabel : undefined}
        action={buttons}
      >
        <SuggestingList screen={screen} classes={classes} keys={keys} onPick={onPick} {...marks} />
      </ClassSearch>
      {newClass.prompt}
      {reading && <ClassGuide onClose={() => setReading(false)} />}
      {adding && <AddClassesDialog onClose={() => setAdding(false)} />}
    </>
  );
}

function SuggestingList({ screen, ...list }: { screen: Screen } & ComponentProps<typeof ClassList>) {
  const suggestedId = useSelected(screen, (state) => visibleCard(state)?.suggestion?.class_id);
  return <ClassList {...list} suggestedId={list.ticked ? undefined : suggestedId} />;
}

/** It follows the image only where that changes the list, so a plain answer renders nothing here. */
function useMarks(screen: Screen): Pick<ComponentProps<typeof ClassList>, "ticked" | "firstIds"> {
  const [tree, isMultiLabel] = [useClassTree(), useIsMultiLabel()];
  const card = useSelected(screen, (state) =>
    isMultiLabel || state.card?.known ? visibleCard(state) : undefined,
  );
  const refined = card?.picked_by === "refine" && card.known;
  return {
    ticked: isMultiLabel ? tree.withAncestors(card ? ticksOn(tree, card) : []) : undefined,
    firstIds: refined ? leftOpen(tree, refined, isMultiLabel) : undefined,
  };
}
