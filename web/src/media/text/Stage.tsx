import { AArrowDown, AArrowUp, Eye } from "lucide-react";
import { type CSSProperties, useImperativeHandle, useState } from "react";
import { type Card, framesOf } from "../../labeling/queue/frames";
import { Reason } from "../../labeling/stage/Reason";
import { usePreference } from "../../lib/usePreference";
import type { Explained, StageProps } from "../medium";
import { Tool } from "../Tool";
import { Reading } from "./Reading";

const SIZES = [0.8, 0.9, 1, 1.15, 1.35, 1.6];

/** Only a suggestion that is on screen: marked words would give the model's guess away. */
function explainedOn({ blind, suggestion, suggested_class_ids }: Card): Explained | null {
  return blind || suggested_class_ids?.length === 0 ? null : suggestion;
}

export function Stage({ card, content, zoomRef }: StageProps<string>) {
  const [size, setSize] = usePreference("textSize", 1);
  const [namedId, setNamedId] = useState<string>();
  const [larger, smaller] = [SIZES.find((each) => each > size), SIZES.findLast((each) => each < size)];
  const by = (factor: number) => setSize((factor > 1 ? larger : smaller) ?? size);
  useImperativeHandle(zoomRef, () => ({ by }));
  return (
    <div className="text-stage" style={{ "--text-size": size } as CSSProperties}>
      <Reason card={card} />
      <Reading
        id={card.id}
        text={content}
        explained={explainedOn(card)}
        isGrouped={framesOf(card).length > 1}
      />
      {namedId === card.id && (
        <p className="stage-name stage-chip">
          <bdi>{card.name}</bdi>
        </p>
      )}
      <div className="stage-tools" role="group" aria-label="View">
        <Tool icon={AArrowUp} label="Larger letters" disabled={!larger} onClick={() => by(2)} />
        <Tool icon={AArrowDown} label="Smaller letters" disabled={!smaller} onClick={() => by(0.5)} />
        <Tool
          icon={Eye}
          label="Show its name"
          disabled={card.picked_by === "audit"}
          aria-pressed={namedId === card.id}
          onClick={() => setNamedId(namedId === card.id ? undefined : card.id)}
        />
      </div>
    </div>
  );
}
