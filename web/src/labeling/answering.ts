import { useMemo } from "react";
import type { Project, ProjectClass } from "../api/types";
import { firstTicks, type Ticks, toggledTick } from "../classes/ticks";
import type { ClassTree } from "../classes/tree";
import { useClassTree, useProject } from "../projects/queries";
import { classAnswer, NONE, tickedAnswer } from "./queue/answers";
import type { Card } from "./queue/frames";
import type { LabelingQueue } from "./queue/queue";
import type { Screen } from "./stage/screen";

/** What the controls of the labeling page do, which depends on the project's task. */
export interface Answering {
  /** A class's key, its button, or its row in the search. */
  pick: (picked: ProjectClass) => void;
  /** Enter. */
  accept: () => void;
  none: () => void;
}

export function ticksOn(tree: ClassTree, card: Card): Ticks {
  return card.ticks ?? firstTicks(tree, card.suggested_class_ids, card.known);
}

function oneClass(queue: LabelingQueue, screen: Screen, tree: ClassTree): Answering {
  return {
    pick: (picked) => queue.answer(classAnswer(picked)),
    accept() {
      const { suggestion, outcome, known } = screen.state.card ?? {};
      const kept = tree.get(known?.class_ids[0]);
      if (kept) queue.answer(classAnswer(kept));
      else if (suggestion) queue.answer(classAnswer({ id: suggestion.class_id, name: suggestion.name }));
      else if (outcome === "none") queue.answer(NONE);
    },
    none: () => queue.answer(NONE),
  };
}

function severalClasses(queue: LabelingQueue, screen: Screen, tree: ClassTree): Answering {
  return {
    pick: ({ id }) => queue.tick((card) => toggledTick(tree, ticksOn(tree, card), id)),
    accept() {
      const { card } = screen.state;
      if (card && tree.ordered.length > 0) queue.answer(tickedAnswer(tree, ticksOn(tree, card), card.known));
    },
    none: () => queue.answer(tickedAnswer(tree, [])),
  };
}

const BY_TASK: Record<Project["task"], typeof oneClass> = {
  "single-label": oneClass,
  "multi-label": severalClasses,
};

export function useAnswering(queue: LabelingQueue, screen: Screen): Answering {
  const [{ task }, tree] = [useProject(), useClassTree()];
  return useMemo(() => BY_TASK[task](queue, screen, tree), [task, queue, screen, tree]);
}
