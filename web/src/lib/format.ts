export function count(value: number): string {
  return value.toLocaleString("en");
}

export function plural(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

export function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** Never rounds to 100% something that falls short of it. */
export function percent(fraction: number, digits = 0): string {
  const ceiling = fraction < 1 ? 100 - 10 ** -digits : 100;
  return `${Math.min(fraction * 100, ceiling).toFixed(digits)}%`;
}

/** An interval in whole percent, rounded outward so that it never looks narrower than it is. */
export function outward({ low, high }: { low: number; high: number }): [number, number] {
  return [Math.floor(100 * low), Math.ceil(100 * high)];
}

export function duration(seconds: number): string {
  if (seconds < 59.5) return `${Math.max(1, Math.round(seconds))} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function bytes(size: number): string {
  const step = Math.min(4, Math.max(1, Math.floor(Math.log10(size) / 3)));
  const value = size / 1000 ** step;
  return `${value.toFixed(value < 10 ? 1 : 0)} ${" kMGT"[step]}B`;
}

export function dateTime(iso: string): string {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
