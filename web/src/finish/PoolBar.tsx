import type { Status } from "../api/types";
import { count } from "../lib/format";
import "./finish.css";

export function PoolBar({ status }: { status: Status }) {
  const parts = [
    ["people", "answered by people", status.labeled + status.none_of_these],
    ["machine", "machine labels", status.machine_labeled],
    ["left", "left", status.remaining + status.skipped],
  ] as const;
  return (
    <div className="stack tight">
      <div className="pool-bar" aria-hidden>
        {parts.map(
          ([part, , images]) =>
            images > 0 && <span key={part} data-part={part} style={{ flexGrow: images }} />,
        )}
      </div>
      <ul className="pool-legend small">
        {parts.map(([part, text, images]) => (
          <li key={part}>
            <span data-part={part} /> <strong className="numeric">{count(images)}</strong> {text}
          </li>
        ))}
      </ul>
    </div>
  );
}
