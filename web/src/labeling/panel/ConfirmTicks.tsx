import { ListChecks, Sparkles } from "lucide-react";
import type { Ticks } from "../../classes/ticks";
import { useClassTree } from "../../projects/queries";
import { NONE } from "../queue/answers";

interface Props {
  ticks: Ticks;
  about: string;
  /** The ticks are the model's, untouched. */
  isSuggested: boolean;
  onConfirm: () => void;
}

/** Says in words what the ticks come to, since some may be out of sight. */
export function ConfirmTicks({ ticks, about, isSuggested, onConfirm }: Props) {
  const caption = useClassTree().caption(ticks) || NONE.caption;
  return (
    <button
      className={isSuggested ? "suggestion confirm-ticks" : "suggestion confirm-ticks kept"}
      title={caption}
      data-long={caption.length > 18}
      onClick={onConfirm}
    >
      {isSuggested ? <Sparkles /> : <ListChecks />}
      <span className="grow">
        <span className="suggestion-about clip">{about}</span>
        <span className="suggestion-name clip">{caption}</span>
      </span>
      <kbd>Enter</kbd>
    </button>
  );
}
