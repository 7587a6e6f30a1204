import { Highlighter } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useRef } from "react";
import { belongsElsewhere } from "../../labeling/keys/useCommands";
import { oncePainted } from "../../lib/afterPaint";
import { usePreference } from "../../lib/usePreference";
import type { LargeProps } from "../medium";
import { Marked } from "./Marked";
import { type Mark, marksOfWords } from "./marks";
import { useExplanation } from "./useExplanation";

/** Up to this length a text is taken in at a glance, and gets larger letters. */
const SHORT_LETTERS = 300;
/** In heights of the view. */
const SCROLLS: Partial<Record<string, number>> = {
  ArrowUp: -0.2,
  ArrowDown: 0.2,
  PageUp: -0.9,
  PageDown: 0.9,
};

interface Props extends Pick<LargeProps, "explained" | "words"> {
  id: string;
  text: string;
  /** The arrows go through a group, and scroll only with Shift. */
  isGrouped?: boolean;
}

/** A whole text. Whatever it holds, it is shown as plain characters. */
export function Reading({ id, text, explained, words, isGrouped }: Props) {
  const [highlights, setHighlights] = usePreference("highlights", true);
  const reasons = useExplanation(id, text, highlights && !words ? explained?.class_id : undefined);
  const matches = useMemo(() => (words ? marksOfWords(text, words) : undefined), [text, words]);
  const view = useRef<HTMLDivElement>(null);

  useEffect(() => {
    // A dialog around it is not open yet.
    if (matches)
      return oncePainted(() => view.current?.querySelector("mark")?.scrollIntoView({ block: "center" }));
  }, [matches]);

  const scrollByKey = useEffectEvent((event: KeyboardEvent) => {
    const step = SCROLLS[event.key];
    const turnsGroup = isGrouped && event.key.startsWith("Arrow") && !event.shiftKey;
    if (!step || turnsGroup || event.ctrlKey || event.metaKey || belongsElsewhere(event)) return;
    event.preventDefault();
    view.current?.scrollBy(0, step * view.current.clientHeight);
  });
  useEffect(() => {
    // Before the page's own keys, which leave alone what was handled.
    addEventListener("keydown", scrollByKey, true);
    return () => removeEventListener("keydown", scrollByKey, true);
  }, []);

  return (
    <div className="reading">
      {/* Each text starts at its top. */}
      <div key={id} ref={view} className="reading-view" role="group" aria-label="The text" tabIndex={0}>
        <p className="reading-text" dir="auto" translate="no" data-short={text.length <= SHORT_LETTERS}>
          <Marked text={text} marks={matches ?? reasons} />
        </p>
      </div>
      {explained !== undefined && !words && (
        <div className="reading-foot row small">
          <button
            className="button quiet"
            title="Mark the words that moved the suggestion"
            aria-pressed={highlights}
            onClick={() => setHighlights(!highlights)}
          >
            <Highlighter /> Highlights
          </button>
          {explained && <Legend marks={reasons} name={explained.name} />}
        </div>
      )}
    </div>
  );
}

function Legend({ marks, name }: { marks: Mark[]; name: string }) {
  if (marks.length === 0) return null;
  return (
    <p className="soft clip">
      <mark data-kind="for">for</mark>
      {marks.some(({ kind }) => kind === "against") && (
        <>
          {" and "}
          <mark data-kind="against">against</mark>
        </>
      )}{" "}
      “<bdi>{name}</bdi>”
    </p>
  );
}
