/** A stretch of a text to point out, in UTF-16 units. */
export interface Mark {
  start: number;
  end: number;
  /** The match of a search, or words that speak for or against a class. */
  kind: "match" | "for" | "mildly-for" | "against";
}

/** As much of a text as a list shows. */
export const SNIPPET_LETTERS = 400;
/** A first match beyond this could lie under a row's last line, and gets a shorter run-up. */
const IN_SIGHT = 70;
const RUN_UP = 30;
const NOTABLE = 0.25;
const STRONG = 0.6;
/** Leaving out a filler nearly always helps a little, and marking those would only be noise. */
const AGAINST = -0.5;

/** None if the pieces are not this text's. */
export function marksOfPieces(text: string, pieces: { text: string; weight: number }[]): Mark[] {
  if (pieces.map((piece) => piece.text).join("") !== text) return [];
  let offset = 0;
  return pieces.flatMap(({ text: piece, weight }): Mark[] => {
    const start = offset + piece.length - piece.trimStart().length;
    const end = offset + piece.trimEnd().length;
    offset += piece.length;
    if ((weight > AGAINST && weight < NOTABLE) || end <= start) return [];
    return [{ start, end, kind: weight < 0 ? "against" : weight < STRONG ? "mildly-for" : "for" }];
  });
}

const PLAIN: Partial<Record<string, string>> = { ø: "o", ł: "l", đ: "d", ς: "σ", "‘": "'", "’": "'" };

/** As the server's search compares letters. Going through the capitals makes "ss" of "ß". */
function foldLetter(letter: string): string {
  const bare = letter.normalize("NFKD").toUpperCase().toLowerCase();
  return bare.replace(/[\u0300-\u036f]|\p{Cf}/gu, "").replace(/./gu, (each) => PLAIN[each] ?? each);
}

/** With the place in `text` that each unit came from. */
function fold(text: string): { folded: string; origins: number[] } {
  const known = new Map<string, string>();
  const origins: number[] = [];
  let folded = "";
  for (const { 0: letter, index } of text.matchAll(/\s+|./gsu)) {
    const plain = known.get(letter) ?? (letter.trim() ? foldLetter(letter) : " ");
    known.set(letter, plain);
    folded += plain;
    while (origins.length < folded.length) origins.push(index);
  }
  return { folded, origins };
}

/** Where the words and "quoted phrases" of a search occur, whatever their case and accents. */
export function marksOfWords(text: string, words: string): Mark[] {
  const { folded, origins } = fold(text);
  const terms = [...words.matchAll(/["“„]([^"“”]+)["”“]|[^\s"“”„]+/g)]
    .map(([word, phrase]) => fold(phrase ?? word).folded.trim())
    .filter(Boolean);
  const found: Mark[] = [];
  for (const term of terms) {
    for (let at = folded.indexOf(term); at >= 0; at = folded.indexOf(term, at + term.length)) {
      // A letter that folds to several is marked whole.
      let after = at + term.length;
      while (origins[after] === origins[after - 1]) after++;
      found.push({ start: origins[at] ?? 0, end: origins[after] ?? text.length, kind: "match" });
    }
  }
  const merged: Mark[] = [];
  for (const mark of found.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && mark.start <= last.end) last.end = Math.max(last.end, mark.end);
    else merged.push(mark);
  }
  return merged;
}

/** On one line, and about `letters` long: the beginning, or the part with the first match of `words`. */
export function excerpt(
  text: string,
  letters: number,
  words?: string | null,
): { text: string; marks: Mark[] } {
  const line = text.replace(/\s+/g, " ").trim();
  const first = (words && marksOfWords(line, words)[0]?.start) || 0;
  const space = line.indexOf(" ", first - RUN_UP);
  const start = first <= IN_SIGHT ? 0 : space >= 0 && space < first ? space + 1 : first;
  // Half of an emoji would show as a box.
  const part = line.slice(start, start + letters).replace(/\p{Cs}$/u, "");
  const shown = `${start > 0 ? "…" : ""}${part}${start + part.length < line.length ? "…" : ""}`;
  return { text: shown, marks: words ? marksOfWords(shown, words) : [] };
}
