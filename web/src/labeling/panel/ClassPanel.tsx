import { BookOpen, Plus } from "lucide-react";
import { type RefObject, useState } from "react";
import type { ProjectClass } from "../../api/types";
import { AddClassesDialog } from "../../classes/AddClassesDialog";
import { ClassGuide, isExplained } from "../../classes/ClassGuide";
import { useAddClasses, useCanAddClasses } from "../../classes/useAddClasses";
import { useProject } from "../../projects/queries";
import { ErrorNotice } from "../../ui/Notice";
import type { LabelingQueue } from "../queue/queue";
import { ClassList } from "./ClassList";
import { ClassSearch } from "./ClassSearch";

interface Props {
  answer: (picked: ProjectClass) => void;
  queue: LabelingQueue;
  keys: Map<string, string>;
  suggestedId: string | undefined;
  searchRef: RefObject<HTMLInputElement | null>;
}

export function ClassPanel({ answer, queue, keys, suggestedId, searchRef }: Props) {
  const { classes } = useProject();
  const canAdd = useCanAddClasses();
  const add = useAddClasses();
  const [adding, setAdding] = useState(false);
  const [reading, setReading] = useState(false);

  function createAndLabel(name: string) {
    const imageId = queue.state.shownId;
    add.mutate([name], {
      // The user may have moved on while the class was being made.
      onSuccess: ([made]) => made && queue.state.shownId === imageId && answer(made),
    });
  }

  const guideButton = (
    <button className="button" onClick={() => setReading(true)}>
      <BookOpen /> Guide
    </button>
  );
  const addButton = (
    <button
      className="button icon"
      title="Add classes"
      aria-label="Add classes"
      onClick={() => setAdding(true)}
    >
      <Plus />
    </button>
  );
  return (
    <>
      <ClassSearch
        classes={classes}
        inputRef={searchRef}
        onPick={answer}
        onCreate={canAdd ? createAndLabel : undefined}
        action={
          <>
            {classes.some(isExplained) && guideButton}
            {canAdd && addButton}
          </>
        }
      >
        <ClassList classes={classes} keys={keys} suggestedId={suggestedId} onPick={answer} />
      </ClassSearch>
      <ErrorNotice error={add.error} />
      {reading && <ClassGuide onClose={() => setReading(false)} />}
      {adding && <AddClassesDialog onClose={() => setAdding(false)} />}
    </>
  );
}
