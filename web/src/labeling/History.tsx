import { memo, useEffect, useState } from "react";
import { afterPaint } from "../lib/afterPaint";
import { dropStrayClick } from "../lib/strayClicks";
import { Small } from "../media/Small";
import { framesOf } from "./queue/frames";
import type { LabelingQueue, Step } from "./queue/queue";

const SHOWN = 12;

/** It follows the queue just after the paint, which it should not hold up. */
export function History({ queue }: { queue: LabelingQueue }) {
  const [history, setHistory] = useState(queue.state.history);
  useEffect(
    () => queue.subscribe(() => void afterPaint().then(() => setHistory(queue.state.history))),
    [queue],
  );
  if (history.length === 0)
    return <p className="history soft small">Your answers line up here. Choose one to take it back.</p>;
  return (
    <ol className="history" aria-label="Your answers, newest first" onClickCapture={dropStrayClick}>
      {history
        .slice(-SHOWN)
        .reverse()
        .map((step) => (
          <Answered key={step.card.id} queue={queue} step={step} />
        ))}
    </ol>
  );
}

const Answered = memo(function Answered({ queue, step }: { queue: LabelingQueue; step: Step }) {
  const { card, answer } = step;
  return (
    <li>
      <button
        data-kind={answer.kind}
        title={`Undo: ${answer.caption}`}
        aria-label={`Undo: ${answer.caption}`}
        onClick={() => queue.undo(step)}
      >
        <Small item={card} />
        <span className="clip">{answer.caption}</span>
        {framesOf(card).length > 1 && <span className="numeric">×{card.group.length}</span>}
      </button>
    </li>
  );
});
