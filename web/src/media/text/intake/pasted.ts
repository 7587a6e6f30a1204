export const SEPARATORS = {
  lines: { label: "One a line", pattern: /\r?\n/ },
  paragraphs: { label: "Empty lines between", pattern: /\n\s*\n/ },
  nothing: { label: "All one text", pattern: /(?!)/ },
};
export type Separator = keyof typeof SEPARATORS;

/** Until someone chooses. The page shows how many texts come of it. */
export function likelySeparator(pasted: string): Separator {
  return SEPARATORS.paragraphs.pattern.test(pasted.trim()) ? "paragraphs" : "lines";
}

export function textsIn(pasted: string, separator: Separator): string[] {
  return pasted
    .split(SEPARATORS[separator].pattern)
    .map((text) => text.trim())
    .filter(Boolean);
}
