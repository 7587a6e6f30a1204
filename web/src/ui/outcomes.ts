import type { Noun } from "../media/nouns";

/** What the pages say in place of a class, by the outcome of a prediction. */
export const ABSTENTIONS = {
  none: {
    name: "None of these",
    why: (noun: Noun) => `It looks like the ${noun.many} that were answered “none of these”.`,
  },
  unsure: {
    name: "Unsure",
    why: (noun: Noun) => `It is unlike the ${noun.many} in the pool, so the model cannot tell.`,
  },
};

export function abstention(outcome: "class" | keyof typeof ABSTENTIONS | null | undefined) {
  return outcome && outcome !== "class" ? ABSTENTIONS[outcome] : undefined;
}
