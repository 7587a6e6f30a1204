import { X } from "lucide-react";
import { useState } from "react";
import { useMedium } from "../media/media";
import type { ChangeFilters, Filters } from "./filters";
import { TypedFilter } from "./TypedFilter";

const CLOCKS = { captured: "Taken", added: "Added" };
type Clock = keyof typeof CLOCKS;
const NO_DATES = { captured_from: null, captured_until: null, added_from: null, added_until: null };

export function DateFilter({ filters, change }: { filters: Filters; change: ChangeFilters }) {
  const { hasCaptureTime } = useMedium();
  const [chosen, setChosen] = useState<Clock>(hasCaptureTime ? "captured" : "added");
  const inUse = (["captured", "added"] as const).find(
    (each) => filters[`${each}_from`] || filters[`${each}_until`],
  );
  const clock = inUse ?? chosen;
  const dayAt = (end: "from" | "until") => filters[`${clock}_${end}`]?.slice(0, 10) ?? "";
  function switchTo(other: Clock) {
    setChosen(other);
    change({ ...NO_DATES, [`${other}_from`]: dayAt("from"), [`${other}_until`]: dayAt("until") });
  }
  return (
    <div className="date-filter" data-shown={inUse !== undefined}>
      {hasCaptureTime ? (
        <select
          className="input"
          aria-label="Which date"
          value={clock}
          onChange={(event) => switchTo(event.target.value as Clock)}
        >
          {Object.entries(CLOCKS).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      ) : (
        <span className="row small soft">{CLOCKS.added}</span>
      )}
      {(["from", "until"] as const).map((end) => (
        <label key={end} className="row small soft">
          {end}
          <TypedFilter
            label={`${CLOCKS[clock]} ${end}`}
            type="date"
            // A year is typed as 0002, 0020 and 0202 before it is 2026.
            min="1000-01-01"
            max="9999-12-31"
            pauseMs={300}
            value={dayAt(end)}
            onApply={(day) => change({ [`${clock}_${end}`]: day })}
          />
        </label>
      ))}
      {inUse && (
        <button className="button quiet icon" aria-label="Any date" onClick={() => change(NO_DATES)}>
          <X />
        </button>
      )}
    </div>
  );
}
