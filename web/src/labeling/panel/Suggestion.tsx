import { CircleHelp, Sparkles, UserRound } from "lucide-react";
import { percent } from "../../lib/format";
import { useSelected } from "../../lib/store";
import { useNoun, type Noun } from "../../media/nouns";
import { useClassTree, useIsMultiLabel } from "../../projects/queries";
import { ABSTENTIONS } from "../../ui/outcomes";
import { ticksOn } from "../answering";
import type { Card } from "../queue/frames";
import { type Screen, visibleCard } from "../stage/screen";
import { ConfirmTicks } from "./ConfirmTicks";

interface Props {
  screen: Screen;
  onAccept: () => void;
}

/** Keeps its height without a suggestion, so that the classes below never move under a finger. */
export function Suggestion({ screen, onAccept }: Props) {
  const noun = useNoun();
  const card = useSelected(screen, visibleCard);
  const [tree, isMultiLabel] = [useClassTree(), useIsMultiLabel()];
  if (card && isMultiLabel) {
    const isSuggested = !card.ticks && Boolean(card.suggested_class_ids);
    const about = isSuggested ? "Confirm the suggestion" : whatToTick(card);
    return <ConfirmTicks ticks={ticksOn(tree, card)} {...{ about, isSuggested }} onConfirm={onAccept} />;
  }
  const kept = tree.get(card?.known?.class_ids[0]);
  if (kept) {
    return (
      <button className="suggestion kept" title={kept.name} onClick={onAccept}>
        <UserRound />
        <span className="grow">
          <span className="suggestion-about clip">Pick a finer class, or keep</span>
          <span className="suggestion-name clip">{kept.name}</span>
        </span>
        <kbd>Enter</kbd>
      </button>
    );
  }
  if (!card?.suggestion && card?.outcome !== "none") {
    return (
      <div className="suggestion absent">
        {card?.outcome === "unsure" ? <CircleHelp /> : <Sparkles />}
        <p className="small">{whyNone(card, noun)}</p>
      </div>
    );
  }
  const { suggestion } = card;
  const name = suggestion?.name ?? ABSTENTIONS.none.name;
  return (
    <button className="suggestion" title={suggestion ? name : ABSTENTIONS.none.why(noun)} onClick={onAccept}>
      <Sparkles />
      <span className="grow">
        <span className="suggestion-about numeric clip">
          Suggestion · {suggestion ? percent(suggestion.confidence) : "like others answered so"}
          {suggestion && tree.get(suggestion.class_id)?.parent_id && ` · ${tree.trail(suggestion.class_id)}`}
        </span>
        <span className="suggestion-name clip">{name}</span>
      </span>
      <kbd>Enter</kbd>
    </button>
  );
}

function whatToTick({ ticks, known, blind }: Card): string {
  if (ticks) return "Confirm your answer";
  if (known) return "Tick what is missing, and confirm";
  return `${blind ? "No suggestion: tick" : "Tick"} all that apply, and confirm`;
}

function whyNone(card: Card | undefined, noun: Noun): string {
  if (!card) return "The model's suggestion appears here.";
  if (card.blind) return "No suggestion, so that your answer measures the model fairly.";
  if (card.outcome === "unsure") return `No suggestion: this ${noun.one} is unlike the rest of the pool.`;
  if (card.picked_by === "stream")
    return `No suggestion: the model could not tell when this ${noun.one} arrived.`;
  return `No suggestion for this ${noun.one} yet.`;
}
