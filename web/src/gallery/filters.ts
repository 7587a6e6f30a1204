import type { operations } from "../api/schema";

export type Filters = NonNullable<operations["list_images"]["parameters"]["query"]>;
export type ChangeFilters = (changes: Partial<Record<keyof Filters, string | string[] | null>>) => void;

const NAMES: (keyof Filters)[] = [
  "class_id",
  "source",
  "annotator_id",
  "predicted_class_id",
  "outcome",
  "min_confidence",
  "max_confidence",
  "path",
  "words",
  "field",
  "captured_from",
  "captured_until",
  "added_from",
  "added_until",
  "grouped_with",
  "missing_file",
  "audited",
  "unrefined",
  "set",
  "group",
  "similar_to",
  "text",
  "lasso",
  "order",
];
/** Each orders the images, so one replaces another. */
const RIVALS = ["set", "similar_to", "text"];

/** The page's address holds the filters under the API's own names, which the server checks. */
export function filtersOf(address: URLSearchParams): Filters {
  const valueOf = (name: string) => (name === "field" ? address.getAll(name) : address.get(name));
  return Object.fromEntries(NAMES.flatMap((name) => (address.get(name) ? [[name, valueOf(name)]] : [])));
}

export function changed(address: URLSearchParams, changes: Parameters<ChangeFilters>[0]): URLSearchParams {
  const next = new URLSearchParams(address);
  for (const [name, value] of Object.entries(changes)) {
    if (value && RIVALS.includes(name)) for (const rival of RIVALS) next.delete(rival);
    next.delete(name);
    for (const one of [value].flat()) if (one) next.append(name, one);
  }
  if (next.get("set") !== address.get("set")) next.delete("group");
  return next;
}

/** The address names days of upload, which begin and end in this browser's time zone. */
export function withMoments(filters: Filters): Filters {
  const moment = (day: string | null | undefined, time: string) =>
    day ? (new Date(`${day}T${time}`).toJSON() ?? day) : undefined;
  return {
    ...filters,
    added_from: moment(filters.added_from, "00:00:00"),
    added_until: moment(filters.added_until, "23:59:59.999"),
  };
}
