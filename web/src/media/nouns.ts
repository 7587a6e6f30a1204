import type { Media } from "../api/types";
import { capitalized, plural } from "../lib/format";
import { useProject } from "../projects/queries";

/** What the pages call a project's items. The capitalized forms begin a sentence. */
export interface Noun {
  one: string;
  many: string;
  /** With its indefinite article. */
  a: string;
  One: string;
  Many: string;
  A: string;
  /** Such as "1,200 texts". */
  count: (value: number) => string;
}

function nounOf(article: string, one: string): Noun {
  const [many, a] = [`${one}s`, `${article} ${one}`];
  const count = (value: number) => plural(value, one);
  return { one, many, a, One: capitalized(one), Many: capitalized(many), A: capitalized(a), count };
}

export const NOUNS: Record<Media, Noun> = { image: nounOf("an", "image"), text: nounOf("a", "text") };

export function useNoun(): Noun {
  return NOUNS[useProject().media];
}
