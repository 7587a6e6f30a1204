import { useEffect, useEffectEvent } from "react";
import { useOutbox } from "./OutboxProvider";

/** Runs each time that the last waiting answer has reached the server. */
export function useWhenSaved(run: () => void): void {
  const outbox = useOutbox();
  const onSaved = useEffectEvent(run);
  useEffect(() => {
    let waiting = outbox.state.pending.length;
    return outbox.subscribe(() => {
      if (waiting > 0 && outbox.state.pending.length === 0) onSaved();
      waiting = outbox.state.pending.length;
    });
  }, [outbox]);
}
