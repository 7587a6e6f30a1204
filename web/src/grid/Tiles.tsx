import { Check, Maximize2, X } from "lucide-react";
import { useMedium } from "../media/media";
import type { Item, Outcome } from "../media/medium";
import { Small } from "../media/Small";
import type { Loads, Sheet } from "./sheet";

interface Props {
  sheet: Sheet;
  loads: Loads;
  onLoaded: (imageId: string, outcome: Outcome) => void;
  onToggle: (imageId: string) => void;
  /** Given where a tile may show only a part. */
  onOpen?: (item: Item) => void;
}

export function Tiles({ sheet, loads, onLoaded, onToggle, onOpen }: Props) {
  const medium = useMedium();
  return sheet.items.map((item) => {
    const [id, name] = [item.id, medium.titleOf(item)];
    const failed = loads[id] === "failed";
    const mark = failed ? undefined : sheet.marks[id];
    const isUnknown = mark === "wrong" && sheet.isYesOrNo;
    const isWrong = mark === "wrong" && !sheet.isYesOrNo;
    return (
      <li
        key={id}
        className="tile"
        data-mark={isWrong ? "wrong" : isUnknown ? "unknown" : mark && "answered"}
      >
        <button
          className="tile-picture"
          data-tile-id={id}
          aria-pressed={isUnknown ? "mixed" : mark !== undefined}
          aria-disabled={failed}
          aria-label={
            failed ? `${name}: not shown, so it gets no label` : isUnknown ? `${name}: Can’t tell` : name
          }
          onClick={() => !failed && onToggle(id)}
        >
          <Small item={item} eager onOutcome={(outcome) => onLoaded(id, outcome)} />
          {isWrong && <X className="tile-mark" />}
          {mark === "ticked" && <Check className="tile-mark" />}
          {isUnknown && <span className="tile-answer unseen clip">Can’t tell</span>}
          {typeof mark === "object" && <span className="tile-answer clip">{mark.caption}</span>}
          {failed && <span className="tile-answer unseen clip">No label</span>}
        </button>
        {onOpen && (
          <button
            className="tile-open button quiet icon"
            aria-label={`Open ${name}`}
            onClick={() => onOpen(item)}
          >
            <Maximize2 />
          </button>
        )}
      </li>
    );
  });
}

/** To its beginning, or if that is at the top already, to the end of a row that is taller than the view. */
export function scrollToRow(list: HTMLElement, id: string): void {
  const [row, view] = [list.querySelector(`[data-tile-id="${id}"]`), list.parentElement];
  if (!row || !view) return;
  const isAtTop = Math.abs(row.getBoundingClientRect().top - view.getBoundingClientRect().top) < 2;
  row.scrollIntoView({ block: isAtTop ? "end" : "start" });
}
