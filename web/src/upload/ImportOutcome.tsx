import { count } from "../lib/format";
import type { ImportResult } from "./importResult";
import "./upload.css";

const LISTED = 500;

export function ImportOutcome(result: ImportResult) {
  const {
    added,
    repaired = 0,
    duplicate,
    ignored,
    rejected,
    labeled = 0,
    problems,
    table_id,
    notes = [],
  } = result;
  const listed = problems.slice(0, LISTED);
  const unlisted = Math.max(rejected, problems.length) - listed.length;
  return (
    <div className="stack tight">
      <p className="row wrap import-counts">
        <span className="badge good">{count(added)} added</span>
        {repaired > 0 && <span className="badge good">{count(repaired)} repaired</span>}
        {labeled > 0 && (
          <span className="badge good">
            {count(labeled)} {table_id ? "labeled" : "labeled by folder"}
          </span>
        )}
        {duplicate > 0 && <span className="badge">{count(duplicate)} already in the pool</span>}
        {ignored > 0 && (
          <span className="badge" title="Hidden and system files">
            {count(ignored)} ignored
          </span>
        )}
        {rejected > 0 && <span className="badge bad">{count(rejected)} refused</span>}
      </p>
      {listed.length > 0 && (
        <ul
          className="refused-files small"
          aria-label={table_id ? "Rows to look at" : "Files to look at"}
          tabIndex={0}
        >
          {listed.map(({ name, reason }, index) => (
            <li key={index}>
              <strong>
                <bdi>{name}</bdi>
              </strong>{" "}
              <span className="soft">{reason}</span>
            </li>
          ))}
          {unlisted > 0 && <li className="soft">and {count(unlisted)} more</li>}
        </ul>
      )}
      {notes.length > 0 && <p className="soft small breaks">{notes.join(" ")}</p>}
    </div>
  );
}
