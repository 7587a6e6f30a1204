import { Lightbulb, Target, Undo2 } from "lucide-react";
import type { Card } from "../queue/queue";

/** Why this image is on screen. */
export function Reason({ card }: { card: Card }) {
  const Icon = card.undone ? Undo2 : card.picked_by === "audit" ? Target : Lightbulb;
  return (
    <p className="stage-reason stage-chip" data-undone={card.undone !== undefined}>
      <Icon />
      <span className="clip">{card.undone ? `Undone. Your answer was: ${card.undone}` : card.reason}</span>
    </p>
  );
}
