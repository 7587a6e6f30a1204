import type { LabelImportResult } from "../api/types";
import { count, plural } from "../lib/format";
import "../upload/upload.css";
import "./imports.css";

const LISTED_PROBLEMS = 500;
const LISTED_CLASSES = 30;

export function ImportSummary({ result }: { result: LabelImportResult }) {
  const { imported, partial, skipped, unchanged, blank, problem_count, classes, notes } = result;
  const shown = classes.toSorted((a, b) => Number(b.is_new) - Number(a.is_new)).slice(0, LISTED_CLASSES);
  return (
    <div className="stack tight">
      <p className="row wrap import-counts">
        <span className={imported ? "badge good" : "badge"}>
          {count(imported)} {result.dry_run ? "to import" : "imported"}
        </span>
        {partial > 0 && <span className="badge">{count(partial)} with a class still unknown</span>}
        {skipped > 0 && <span className="badge">{count(skipped)} skipped</span>}
        {unchanged > 0 && <span className="badge">{count(unchanged)} known already</span>}
        {blank > 0 && <span className="badge">{count(blank)} without a label</span>}
        {problem_count > 0 && <span className="badge bad">{plural(problem_count, "row")} left out</span>}
      </p>
      {shown.length > 0 && (
        <ul className="row wrap imported-classes small" aria-label="Classes in the file">
          {shown.map(({ name, labels, is_new }) => (
            <li key={name}>
              <strong>{name}</strong>{" "}
              <span className="soft">
                {count(labels)}
                {is_new && ", new"}
              </span>
            </li>
          ))}
          {classes.length > shown.length && (
            <li className="soft">and {count(classes.length - shown.length)} more</li>
          )}
        </ul>
      )}
      <RowsLeftOut result={result} />
      {notes.length > 0 && <p className="soft small">{notes.join(" ")}</p>}
    </div>
  );
}

export function RowsLeftOut({ result }: { result: Pick<LabelImportResult, "problems" | "problem_count"> }) {
  const problems = result.problems.slice(0, LISTED_PROBLEMS);
  const unlisted = result.problem_count - problems.length;
  if (problems.length === 0) return null;
  return (
    <ul className="refused-files refused-rows small" aria-label="Rows left out" tabIndex={0}>
      {problems.map(({ row, name, reason }, index) => (
        <li key={index}>
          <strong>
            Row {row}
            {name && ` · ${name}`}
          </strong>{" "}
          <span className="soft">{reason}</span>
        </li>
      ))}
      {unlisted > 0 && <li className="soft">and {count(unlisted)} more</li>}
    </ul>
  );
}
