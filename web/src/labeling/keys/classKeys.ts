import type { ProjectClass } from "../../api/types";

type Named = Pick<ProjectClass, "id" | "name">;

const DIGITS = "1234567890";
const LETTERS = "abcdefghijklmnopqrstuvwxyz";

export const DIGIT_KEYS = DIGITS.length;
export const ALL_KEYS = DIGITS.length + LETTERS.length;

/** Among many classes with names like "747", a digit must start a search: as a key it would mislabel. */
export function digitsSearch(classes: readonly Named[]): boolean {
  return classes.length > ALL_KEYS && classes.some(({ name }) => /^\d/.test(name));
}

/**
 * Class id to key. A class depends only on those made before it, so adding one moves no key.
 * A class named like a key, such as "7", gets that key if it is free.
 */
export function assignKeys(classes: readonly Named[], withLetters: boolean): Map<string, string> {
  const free = new Set(withLetters ? DIGITS + LETTERS : DIGITS);
  const keys = new Map<string, string>();
  for (const { id, name } of classes) {
    const key = free.has(name.toLowerCase()) ? name.toLowerCase() : free.values().next().value;
    if (key === undefined) break;
    free.delete(key);
    keys.set(id, key);
  }
  return keys;
}
