import { Check, X } from "lucide-react";
import { Thumbnail } from "../ui/Thumbnail";
import type { Loads, Sheet } from "./sheet";

interface Props {
  sheet: Sheet;
  loads: Loads;
  onLoaded: (imageId: string, outcome: NonNullable<Loads[string]>) => void;
  onToggle: (imageId: string) => void;
}

export function Tiles({ sheet, loads, onLoaded, onToggle }: Props) {
  return sheet.items.map(({ id, name }) => {
    const failed = loads[id] === "failed";
    const mark = failed ? undefined : sheet.marks[id];
    const isUnknown = mark === "wrong" && sheet.isYesOrNo;
    const isWrong = mark === "wrong" && !sheet.isYesOrNo;
    return (
      <li
        key={id}
        className="tile"
        data-mark={isWrong ? "wrong" : isUnknown ? "unknown" : mark && "answered"}
        onLoad={() => onLoaded(id, "shown")}
        onError={() => onLoaded(id, "failed")}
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
          <Thumbnail imageId={id} eager />
          {isWrong && <X className="tile-mark" />}
          {mark === "ticked" && <Check className="tile-mark" />}
          {isUnknown && <span className="tile-answer unseen clip">Can’t tell</span>}
          {typeof mark === "object" && <span className="tile-answer clip">{mark.caption}</span>}
          {failed && <span className="tile-answer unseen clip">No label</span>}
        </button>
      </li>
    );
  });
}
