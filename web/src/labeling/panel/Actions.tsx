import { useSelected } from "../../lib/store";
import type { LabelingQueue } from "../queue/queue";

interface Props {
  queue: LabelingQueue;
  onNone: () => void;
  onSkip: () => void;
}

export function Actions({ queue, onNone, onSkip }: Props) {
  const canUndo = useSelected(queue, ({ history }) => history.length > 0);
  const hasCard = useSelected(queue, ({ cards }) => cards.length > 0);
  return (
    <div className="panel-actions">
      <button className="button" data-repeats disabled={!canUndo} onClick={() => queue.undo()}>
        <kbd aria-hidden>←</kbd> Undo
      </button>
      <button className="button" disabled={!hasCard} onClick={onNone}>
        <kbd aria-hidden>.</kbd> None of these
      </button>
      <button className="button" disabled={!hasCard} onClick={onSkip}>
        <kbd aria-hidden>→</kbd> Skip
      </button>
    </div>
  );
}
