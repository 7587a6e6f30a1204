import { useRef } from "react";
import { indented } from "../classes/ClassOptions";
import { count } from "../lib/format";
import { useClassTree, useIsMultiLabel } from "../projects/queries";
import type { Wanted } from "./useSheets";

export interface Offered {
  /** Null for "none of these". */
  id: string | null;
  name: string;
  images: number;
  /** Those of them that the model gives the class. */
  likely: number;
}

interface Props {
  pages: Offered[];
  chosen: Wanted;
  shownId: string | null | undefined;
  onChoose: (wanted: Wanted) => void;
}

export function SheetChoice({ pages, chosen, shownId, onChoose }: Props) {
  const byKey = useRef(false);
  const [tree, isMultiLabel] = [useClassTree(), useIsMultiLabel()];
  return (
    <header className="row">
      <h1>{isMultiLabel ? "Which have" : "The model says"}</h1>
      <select
        className="input"
        aria-label="Class of the page"
        value={shownId ?? ""}
        onKeyDown={() => (byKey.current = true)}
        onPointerDown={() => (byKey.current = false)}
        onChange={(event) => {
          onChoose({ ...chosen, class_id: event.target.value || null });
          // Whoever chooses by keys ends with Enter, which must not reach the page.
          if (!byKey.current) event.target.blur();
        }}
      >
        {pages.map((each) => (
          <option key={each.id} value={each.id ?? ""}>
            {indented(tree, each.id ?? "", each.name)} ({isMultiLabel && `${count(each.likely)} likely of `}
            {count(each.images)})
          </option>
        ))}
      </select>
      <div className="segments">
        {(["most-sure", "least-sure"] as const).map((order) => (
          <button
            key={order}
            aria-pressed={order === chosen.order}
            onClick={() => onChoose({ ...chosen, order })}
          >
            {order === "most-sure" ? (isMultiLabel ? "Likeliest" : "Surest") : "Least sure"}
          </button>
        ))}
      </div>
    </header>
  );
}
