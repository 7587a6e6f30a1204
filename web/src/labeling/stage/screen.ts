import { useEffect, useState } from "react";
import { afterPaint } from "../../lib/afterPaint";
import { Store } from "../../lib/store";
import { useMedium } from "../../media/media";
import type { Loader } from "../../media/medium";
import { type Card, framesOf, viewedIn } from "../queue/frames";
import type { LabelingQueue } from "../queue/queue";
import { Contents, type Loaded } from "./contents";

const AHEAD = 8;
const BEHIND = 6;

export interface ScreenState {
  card?: Card;
  /** The frame being viewed once it has loaded or failed, and until then the card's own. */
  frameId?: string;
  loaded?: Loaded;
}

/** The card whose item is there to see. */
export function visibleCard({ card, loaded }: ScreenState): Card | undefined {
  return loaded?.content === undefined ? undefined : card;
}

/** What of the queue is on screen. The next items, and the last ones for undo, are kept ready. */
export class Screen extends Store<ScreenState> {
  private readonly contents: Contents;
  private running = false;

  constructor(
    private readonly queue: LabelingQueue,
    loader: Loader,
  ) {
    super({});
    this.contents = new Contents(loader);
  }

  /** Returns the way to stop. */
  start(): () => void {
    const onQueue = () => {
      this.show();
      if (this.state.loaded) void afterPaint().then(() => this.hold());
      else this.hold();
    };
    const stops = [this.queue.subscribe(onQueue), this.contents.subscribe(() => this.show())];
    this.running = true;
    onQueue();
    return () => {
      for (const stop of stops) stop();
      this.running = false;
      this.contents.holdOnly([]);
    };
  }

  private show(): void {
    const [card] = this.queue.state.cards;
    const frameId = card && (this.contents.state[viewedIn(card)] ? viewedIn(card) : card.id);
    const loaded = frameId ? this.contents.state[frameId] : undefined;
    if (card !== this.state.card || loaded !== this.state.loaded) this.update({ card, frameId, loaded });
  }

  private hold(): void {
    if (!this.running) return;
    const { cards, history } = this.queue.state;
    const [card] = cards;
    const frames = card ? framesOf(card) : [];
    const at = frames.findIndex((frame) => card && frame.id === viewedIn(card));
    const around = [-1, 0, 1].flatMap((step) => frames.at((at + step) % frames.length) ?? []);
    const behind = history.slice(-BEHIND).map((step) => step.card);
    this.contents.holdOnly([...cards.slice(0, AHEAD), ...around, ...behind]);
  }
}

export function useScreen(queue: LabelingQueue): Screen {
  const medium = useMedium();
  const [screen] = useState(() => new Screen(queue, medium));
  useEffect(() => screen.start(), [screen]);
  return screen;
}
