import { useEffect, useEffectEvent } from "react";
import { Loading } from "../../ui/Loading";
import { ErrorNotice } from "../../ui/Notice";
import type { LargeProps } from "../medium";
import { Reading } from "./Reading";
import { useText } from "./useText";

/** It does not trust the item's own text, of which a list has only the beginning. */
export function WholeText({ item: { id }, onOutcome, ...reading }: LargeProps) {
  const { text, hasFailed } = useText({ id });
  const report = useEffectEvent(onOutcome ?? (() => undefined));
  useEffect(() => {
    if (text !== undefined || hasFailed) report(hasFailed ? "failed" : "shown");
  }, [text, hasFailed]);
  if (hasFailed) return <ErrorNotice error="The text could not be loaded." />;
  return text === undefined ? <Loading /> : <Reading id={id} text={text} {...reading} />;
}

export function PrefetchedText({ id }: { id: string }) {
  useText({ id });
  return null;
}
