import { useEffect, useEffectEvent, useMemo, useRef } from "react";
import type { SmallProps } from "../medium";
import { Marked } from "./Marked";
import { excerpt, marksOfWords, SNIPPET_LETTERS } from "./marks";
import { useText } from "./useText";

/** The beginning of a text, or the part around the first match of a search. */
export function Snippet({ item, words, onOutcome }: SmallProps) {
  // A list has only the beginning of a long text.
  const matchLiesFurther = useMemo(
    () => Boolean(words && item.text?.endsWith("…") && marksOfWords(item.text, words).length === 0),
    [item.text, words],
  );
  const { text: whole, hasFailed } = useText(matchLiesFurther ? { id: item.id } : item);
  const text = whole ?? item.text;
  const shown = useMemo(() => text != null && excerpt(text, SNIPPET_LETTERS, words), [text, words]);

  const end = useRef<HTMLSpanElement>(null);
  const report = useEffectEvent(onOutcome ?? (() => undefined));
  useEffect(() => {
    if (hasFailed) report("failed");
    if (!end.current) return;
    // A list scrolls, and nobody has read a row before its end came into view.
    const watcher = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && report("shown"),
    );
    watcher.observe(end.current);
    return () => watcher.disconnect();
  }, [shown, hasFailed]);

  return (
    <span className="snippet" dir="auto">
      {shown ? <Marked {...shown} /> : hasFailed && <i className="soft">It could not be loaded.</i>}
      {shown && onOutcome && <span ref={end} className="snippet-end" />}
    </span>
  );
}
