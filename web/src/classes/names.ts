/** A name per line; on a single line, commas separate them. So names in a pasted column may hold commas. */
export function parseNames(text: string): string[] {
  const trimmed = text.normalize().trim();
  const parts = trimmed.split(/[\n\t]/.test(trimmed) ? /[\n\t]/ : ",");
  return [...new Set(parts.map((part) => part.trim()).filter((name) => name !== ""))];
}
