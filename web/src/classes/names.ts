/** A name per line; on a single line, commas separate them. So names in a pasted column may hold commas. */
export function parseNames(text: string): string[] {
  const trimmed = text.normalize().trim();
  const parts = trimmed.split(/[\n\t]/.test(trimmed) ? /[\n\t]/ : ",");
  return [...new Set(parts.map((part) => part.trim()).filter((name) => name !== ""))];
}

export interface TypedNames {
  text: string;
  /** Once someone has said whether they are. */
  asPaths?: boolean;
}

export function mayBePaths(text: string): boolean {
  return /[>/]/.test(text);
}

/** Unasked, only where a ">" stands between words: "N/A" and "size > 5 mm" are names. */
export function arePaths({ text, asPaths }: TypedNames): boolean {
  const isPath = (name: string) => /\S\s*>\s*\p{L}/u.test(name);
  return mayBePaths(text) && (asPaths ?? parseNames(text).some(isPath));
}

export type NewClasses = ({ names: string[] } | { paths: string[] }) & { verbatim?: boolean };

export function newClasses(typed: TypedNames): NewClasses {
  return arePaths(typed) ? { paths: parseNames(typed.text) } : { names: parseNames(typed.text) };
}
