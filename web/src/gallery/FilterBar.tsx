import { SlidersHorizontal, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ClassOptions } from "../classes/ClassOptions";
import { useMedium } from "../media/media";
import { useNoun, type Noun } from "../media/nouns";
import { useUsers } from "../people/useUsers";
import { useIsMultiLabel, useProject } from "../projects/queries";
import { DateFilter } from "./DateFilter";
import { FieldFilter } from "./FieldFilter";
import type { ChangeFilters, Filters } from "./filters";
import { TypedFilter } from "./TypedFilter";

const SOURCES = {
  open: "Unlabeled",
  person: "By people",
  import: "Imported",
  model: "Machine labels",
  none: "None of these",
  skipped: "Skipped",
  removed: "Removed",
};
const OUTCOMES = { class: "A class", none: "None of these?", unsure: "Unsure" };
const CONFIDENCES = { ",0.5": "Under 50%", ",0.8": "Under 80%", "0.8,": "Over 80%", "0.95,": "Over 95%" };
const ORDERS = { "least-sure": "Least sure first", "most-sure": "Surest first" };
const chipsFor = (noun: Noun) => ({
  similar_to: `Similar to ${noun.a}`,
  lasso: "Inside the lasso",
  audited: "Spot checks of accuracy",
  unrefined: "Labels to refine",
  grouped_with: "One group",
  missing_file: "Missing files",
});

function options(names: Record<string, string>): ReactNode {
  return Object.entries(names).map(([value, text]) => (
    <option key={value} value={value}>
      {text}
    </option>
  ));
}

export function FilterBar({ filters, change }: { filters: Filters; change: ChangeFilters }) {
  const [noun, medium] = [useNoun(), useMedium()];
  const { classes, text_search } = useProject();
  const isMultiLabel = useIsMultiLabel();
  const users = useUsers().data ?? [];
  const [unfolded, setUnfolded] = useState(false);
  const select = (label: string, value: string, onPick: (value: string) => void, children: ReactNode) => (
    <select
      className="input"
      aria-label={label}
      data-set={value !== ""}
      value={value}
      onChange={(e) => onPick(e.target.value)}
    >
      <option value="">{label}</option>
      {children}
    </select>
  );
  const by = (name: keyof Filters, label: string, children: ReactNode) =>
    select(label, String(filters[name] ?? ""), (value) => change({ [name]: value }), children);
  const typed = (name: "path" | "words" | "text", label: string, pauseMs?: number) => (
    <TypedFilter
      label={label}
      placeholder={label}
      type="search"
      autoCapitalize="none"
      autoCorrect="off"
      dir="auto"
      maxLength={name === "path" ? 1024 : 300}
      pauseMs={pauseMs}
      value={filters[name] ?? ""}
      onApply={(value) => change({ [name]: value })}
    />
  );
  const path = typed("path", medium.says.searchByName, 300);
  const confidence = `${filters.min_confidence ?? ""},${filters.max_confidence ?? ""}`;
  function pickConfidence(range: string) {
    const [low, high] = range.split(",");
    change({ min_confidence: low, max_confidence: high });
  }
  return (
    <div className="filters" role="search" data-unfolded={unfolded}>
      {medium.hasWords ? typed("words", "Search by words", 300) : path}
      <button className="button filters-fold" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
        <SlidersHorizontal /> Filters
      </button>
      {text_search && typed("text", medium.says.searchByMeaning)}
      {by("class_id", "Label", <ClassOptions classes={classes} />)}
      {by("source", "Source", options(isMultiLabel ? { ...SOURCES, partial: "Partly answered" } : SOURCES))}
      {by("annotator_id", "Annotator", options(Object.fromEntries(users.map(({ id, name }) => [id, name]))))}
      {by("predicted_class_id", "Prediction", <ClassOptions classes={classes} />)}
      {by("outcome", "Outcome", options(OUTCOMES))}
      {select("Confidence", confidence === "," ? "" : confidence, pickConfidence, options(CONFIDENCES))}
      {by("order", "Order", options(ORDERS))}
      {medium.hasWords && (
        <span className="lesser-search" data-shown={Boolean(filters.path)}>
          {path}
        </span>
      )}
      <FieldFilter chosen={filters.field ?? []} onChange={(field) => change({ field })} />
      <DateFilter filters={filters} change={change} />
      {Object.entries(chipsFor(noun)).map(
        ([name, text]) =>
          name in filters && (
            <button key={name} className="button" data-set onClick={() => change({ [name]: null })}>
              {text} <X aria-label="Drop this filter" />
            </button>
          ),
      )}
    </div>
  );
}
