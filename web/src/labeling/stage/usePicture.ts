import { useEffect, useState, useSyncExternalStore } from "react";
import type { QueueState } from "../queue/queue";
import { type Picture, Pictures } from "./pictures";

const AHEAD = 8;
const BEHIND = 6;

/** The current card's picture. The next ones, and the last ones for undo, are kept ready. */
export function usePicture({ cards, history }: QueueState): Picture | undefined {
  const [pictures] = useState(() => new Pictures());
  useEffect(() => {
    const behind = history.slice(-BEHIND).map((step) => step.card);
    pictures.holdOnly([...cards.slice(0, AHEAD), ...behind].map((card) => card.id));
  }, [pictures, cards, history]);
  useEffect(() => () => pictures.holdOnly([]), [pictures]);
  return useSyncExternalStore(pictures.subscribe, () => cards[0] && pictures.state[cards[0].id]);
}
