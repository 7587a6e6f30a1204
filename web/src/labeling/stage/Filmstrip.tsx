import { Scissors } from "lucide-react";

import { count, capitalized } from "../../lib/format";
import { useMedium } from "../../media/media";
import { Small } from "../../media/Small";
import { answeredFrames, type Card, isApart, viewedIn } from "../queue/frames";
import "./filmstrip.css";

interface Props {
  card: Card;
  onView: (frameId: string) => void;
  onToggle: (frameId: string) => void;
}

function reachOfAnswer(card: Card): string {
  const answered = answeredFrames(card).length;
  const left = count(card.group.length - answered);
  if (answered === card.group.length) return `One key answers all ${count(answered)}`;
  return isApart(card, viewedIn(card))
    ? `One key answers the ${count(answered)} set apart; ${left} for next`
    : `One key answers ${count(answered)}; ${left} set apart for next`;
}

export function Filmstrip({ card, onView, onToggle }: Props) {
  const { says } = useMedium();
  const viewedId = viewedIn(card);
  const answered = answeredFrames(card).map(({ id }) => id);
  const oneIsLeft = card.group.length - (card.apart?.length ?? 0) === 1;
  const isLast = (id: string) => oneIsLeft && !isApart(card, id);
  return (
    <div className="filmstrip" role="group" aria-label="Group">
      <ol>
        {card.group.map(({ id, text }, at) => (
          <li key={id} ref={id === viewedId ? reveal : undefined} data-answered={answered.includes(id)}>
            <button
              aria-label={`${capitalized(says.member)} ${at + 1}`}
              aria-current={id === viewedId}
              onClick={() => onView(id)}
            >
              <Small item={{ id, text }} eager />
            </button>
            <button
              className="filmstrip-apart"
              title="Set apart"
              aria-label={`Set ${says.member} ${at + 1} apart`}
              aria-pressed={isApart(card, id)}
              disabled={isLast(id)}
              onClick={() => onToggle(id)}
            >
              <Scissors />
            </button>
          </li>
        ))}
      </ol>
      <p className="small">
        <strong role="status">{reachOfAnswer(card)}</strong>
        <span className="soft">
          <kbd>↑</kbd> <kbd>↓</kbd> look through
        </span>
        <button className="button" disabled={isLast(viewedId)} onClick={() => onToggle(viewedId)}>
          <kbd aria-hidden>,</kbd> {isApart(card, viewedId) ? "Put back" : "Set apart"}
        </button>
      </p>
    </div>
  );
}

function reveal(frame: HTMLElement | null): void {
  frame?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
