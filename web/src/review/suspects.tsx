import { CircleHelp, Sparkles, UserRound } from "lucide-react";
import type { Suspect } from "../api/types";
import { partialAnswer, toggledTick } from "../classes/ticks";
import type { ClassTree } from "../classes/tree";
import { percent } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useClassTree, useIsMultiLabel } from "../projects/queries";
import { ABSTENTIONS } from "../ui/outcomes";
import type { Decide } from "./Decisions";
import type { Question } from "./ticking";
import type { Decision } from "./useDecisions";

/** For an image unlike the pool, the model proposes nothing. */
function suggestionOf({ outcome, suggestion }: Suspect) {
  return outcome === "unsure" ? null : suggestion;
}

/** Of several labels, a suspect is about one class. Where that is not told, it is about all that are known. */
function questionOf(tree: ClassTree, suspect: Suspect): Question & { asked: string[] } {
  const label = [...tree.withAncestors(suspect.class_ids)];
  const classId = suggestionOf(suspect)?.class_id;
  if (classId) return { label, asked: [classId], proposed: toggledTick(tree, label, classId) };
  const asked = tree.ordered.map(({ id }) => id).filter((id) => !suspect.unknown_class_ids.includes(id));
  return { label, asked };
}

/** What Space and Enter decide about a suspect, by the project's task. */
export function useVerdicts() {
  const [tree, isMultiLabel] = [useClassTree(), useIsMultiLabel()];
  const question = (suspect: Suspect) => questionOf(tree, suspect);
  function kept(suspect: Suspect): Decision {
    return isMultiLabel ? partialAnswer(tree, suspect.class_ids, question(suspect).asked) : suspect.class_id;
  }
  function accepted(suspect: Suspect): Decision | undefined {
    const suggestion = suggestionOf(suspect);
    if (!suggestion) return undefined;
    if (!isMultiLabel) return suspect.outcome === "none" ? null : suggestion.class_id;
    const { label, proposed = label, asked } = question(suspect);
    return partialAnswer(tree, proposed, asked, label);
  }
  const explained = (suspect: Suspect) =>
    !isMultiLabel && suspect.outcome === "none" ? null : suggestionOf(suspect);
  return { question, kept, accepted, explained };
}

interface Props {
  suspect: Suspect;
  decide: Decide;
}

export function Keep({ suspect, decide }: Props) {
  const [tree, { kept }] = [useClassTree(), useVerdicts()];
  return (
    <button className="suggestion kept" onClick={() => decide(kept(suspect))}>
      <UserRound />
      <span className="grow">
        <span className="suggestion-about">Keep the label</span>
        <span className="suggestion-name clip">
          {tree.caption(suspect.class_ids) ||
            (suspect.label ?? (suspect.source === "partial" ? "No class so far" : ABSTENTIONS.none.name))}
        </span>
      </span>
      <kbd>Space</kbd>
    </button>
  );
}

export function Change({ suspect, decide }: Props) {
  const noun = useNoun();
  const [isMultiLabel, { accepted }] = [useIsMultiLabel(), useVerdicts()];
  const suggestion = suggestionOf(suspect);
  if (!suggestion) {
    return (
      <div className="suggestion absent">
        <CircleHelp />
        <p className="small">
          No suggestion: this {noun.one}{" "}
          {suspect.suggestion ? "is unlike the rest of the pool" : "may still come up as a spot check"}.
        </p>
      </div>
    );
  }
  const isNone = !isMultiLabel && suspect.outcome === "none";
  const verb = !isMultiLabel ? "Change it" : suspect.applies ? "Add" : "Take away";
  return (
    <button className="suggestion" onClick={() => decide(accepted(suspect) ?? null)}>
      <Sparkles />
      <span className="grow">
        <span className="suggestion-about numeric">
          {verb}
          {!isNone && ` · ${percent(suggestion.confidence)}`}
        </span>
        <span className="suggestion-name clip">{isNone ? ABSTENTIONS.none.name : suggestion.name}</span>
      </span>
      <kbd>Enter</kbd>
    </button>
  );
}
