import { Scissors } from "lucide-react";

import { count } from "../../lib/format";
import { Thumbnail } from "../../ui/Thumbnail";
import type { Card } from "../queue/queue";
import "./filmstrip.css";

interface Props {
  card: Card;
  viewedId: string;
  onView: (frameId: string) => void;
  onToggle: (frameId: string) => void;
}

export function Filmstrip({ card, viewedId, onView, onToggle }: Props) {
  const apart = card.apart ?? [];
  return (
    <div className="filmstrip" role="group" aria-label="Group">
      <ol>
        {card.group.map(({ id }, at) => (
          <li key={id} ref={id === viewedId ? reveal : undefined} data-apart={apart.includes(id)}>
            <button aria-label={`Frame ${at + 1}`} aria-current={id === viewedId} onClick={() => onView(id)}>
              <Thumbnail imageId={id} eager />
            </button>
            <button
              className="filmstrip-apart"
              title="Set apart"
              aria-label={`Set frame ${at + 1} apart`}
              aria-pressed={apart.includes(id)}
              onClick={() => onToggle(id)}
            >
              <Scissors />
            </button>
          </li>
        ))}
      </ol>
      <p className="small">
        <strong>
          {apart.length > 0
            ? `One key answers ${count(card.group.length - apart.length)}; ${count(apart.length)} set apart for next`
            : `One key answers all ${count(card.group.length)}`}
        </strong>
        <span className="soft">
          <kbd>↑</kbd> <kbd>↓</kbd> look through <kbd>,</kbd> set apart
        </span>
      </p>
    </div>
  );
}

function reveal(frame: HTMLElement | null): void {
  frame?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
