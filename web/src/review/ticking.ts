import { useState } from "react";
import { partialAnswer, type Ticks, toggledTick, wholeAnswer } from "../classes/ticks";
import { useClassTree } from "../projects/queries";

/** What a second look at an image is about, in a multi-label project. */
export interface Question {
  /** The classes of its label. */
  label: Ticks;
  /** The ticks to start from, if not those. */
  proposed?: Ticks;
  /** The classes that an answer speaks of, beside those that it changes. All, if left out. */
  asked?: Ticks;
}

/** The ticks on the image in hand. They are kept by image, so that an undo brings them back. */
export function useTicking(imageId: string | undefined, question: Question | undefined) {
  const tree = useClassTree();
  const [edits, setEdits] = useState<Record<string, Ticks>>({});
  if (!question) return undefined;
  const { label, proposed = label, asked } = question;
  // An image that comes again with another label starts afresh.
  const key = JSON.stringify([imageId, label, proposed]);
  const ticks = edits[key] ?? proposed;
  return {
    ticks,
    isEdited: key in edits,
    toggle: (classId: string) => setEdits({ ...edits, [key]: toggledTick(tree, ticks, classId) }),
    answer: () => (asked ? partialAnswer(tree, ticks, asked, label) : wholeAnswer(tree, ticks)),
  };
}
