import type { Known, Label, ProjectClass } from "../../api/types";
import { type Ticks, wholeAnswer } from "../../classes/ticks";
import type { ClassTree } from "../../classes/tree";

export type Answer =
  | { kind: "class"; classId: string; caption: string }
  | { kind: "classes"; said: Known; caption: string }
  | { kind: "none" | "skip"; caption: string };

export const NONE: Answer = { kind: "none", caption: "None of these" };
export const SKIP: Answer = { kind: "skip", caption: "Skipped" };
export const PASSED: Answer = { kind: "skip", caption: "Passed on" };

export function classAnswer({ id, name }: Pick<ProjectClass, "id" | "name">): Answer {
  return { kind: "class", classId: id, caption: name };
}

export function tickedAnswer(tree: ClassTree, ticks: Ticks, known?: Known | null): Answer {
  return {
    kind: "classes",
    said: wholeAnswer(tree, ticks, known?.absent_class_ids),
    caption: tree.caption(ticks) || NONE.caption,
  };
}

export function labelOf(image_id: string, answer: Answer): Label {
  if (answer.kind === "classes") return { image_id, ...answer.said };
  return answer.kind === "class" ? { image_id, class_id: answer.classId } : { image_id, kind: answer.kind };
}

export interface Summary {
  kind: "class" | "none" | "skip";
  caption: string;
}

/** For the history, which a long list of absent classes in every step would not leave room for. */
export function summaryOf(answer: Answer): Summary {
  const { caption } = answer;
  if (answer.kind !== "classes") return { kind: answer.kind, caption };
  return { kind: answer.said.class_ids.length > 0 ? "class" : "none", caption };
}
