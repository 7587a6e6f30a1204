import type { Label, Lease, QueueItem } from "../../api/types";
import type { Ticks } from "../../classes/ticks";
import { afterPaint } from "../../lib/afterPaint";
import { messageOf } from "../../lib/format";
import type { JsonStorage } from "../../lib/storage";
import { Store } from "../../lib/store";
import { labelsIn, type Outbox } from "../../outbox/outbox";
import { type Answer, labelOf, PASSED, SKIP, type Summary, summaryOf } from "./answers";
import { answeredFrames, type Card, framesOf, split, toggled, withoutTexts } from "./frames";

function idsOf(cards: QueueItem[]): string[] {
  return cards.flatMap(framesOf).map((frame) => frame.id);
}

export interface Step {
  card: Card;
  answer: Summary;
  /** The group that the card was cut from. */
  whole?: Card;
  /** Of its entry in the outbox. A step that an older page stored has none. */
  key?: string;
}

function storable(step: Step): Step {
  return { ...step, card: withoutTexts(step.card), whole: step.whole && withoutTexts(step.whole) };
}

export interface Leases {
  /** With `takeOver`, idle leases count as free when nothing else is. */
  lease(count: number, includeSkipped: boolean, takeOver: boolean): Promise<Lease>;
  /** Answers with the images that are still ours. */
  renew(imageIds: string[]): Promise<string[]>;
  /** Without ids: all of this user's. */
  release(imageIds?: string[]): Promise<void>;
}

export interface QueueState {
  /** The first is the one to decide on. */
  cards: Card[];
  /** Oldest first. */
  history: Step[];
  shownId: string | null;
  exhausted: boolean;
  /** While exhausted: how many images people and tabs hold. */
  held: number;
  failure: string | null;
}

/** Few enough that a new ranking reaches the screen within ten images. */
export const HELD_IMAGES = 7;
const REFILL_AT = 5;
const KEPT_READY = 2;
const HISTORY_STEPS = 200;
const POLL_MS = [200, 200, 300, 300, 500, 500, 500, 500, 1000, 1000, 2000];

/** The images that this tab holds, and the answers that it can take back. */
export class LabelingQueue extends Store<QueueState> {
  /** Counts starts and stops, so that a late reply can tell that it is no longer wanted. */
  private run = 0;
  private running = false;
  private leasing = false;
  private polls = 0;
  private pollTimer?: ReturnType<typeof setTimeout>;
  private idleMs = Infinity;
  private renewedAt = 0;
  private frameOnScreen?: string;
  private rememberedHistory?: Step[];
  /** Images that a lease in flight may offer although they are already answered here. */
  private answeredMeanwhile = new Set<string>();
  /** While going through skipped images: those passed over again, and those of them that came back. */
  private revisit?: { passed: Set<string>; parked: string[] };

  constructor(
    private readonly projectId: string,
    private readonly leases: Leases,
    private readonly outbox: Outbox,
    private readonly tab: JsonStorage,
    private readonly tabKey: string,
  ) {
    const history = tab.read<Step[]>(`${tabKey}.history`) ?? [];
    super({ cards: [], history, shownId: null, exhausted: false, held: 0, failure: null });
  }

  async start(): Promise<void> {
    const run = ++this.run;
    await this.release(this.tab.read<string[]>(`${this.tabKey}.held`) ?? []);
    if (run !== this.run) return;
    this.running = true;
    this.refill();
  }

  stop(): void {
    if (this.running) this.remember();
    this.run++;
    this.running = this.leasing = false;
    clearTimeout(this.pollTimer);
    void this.release(this.heldIds());
    this.revisit = undefined;
    this.update({ cards: [], shownId: null, exhausted: false });
  }

  /** An image takes no answer until it has been on screen. */
  markShown(imageId: string): void {
    if (this.state.cards[0]?.id === imageId) this.update({ shownId: imageId });
  }

  answer(answer: Answer): void {
    const [card] = this.state.cards;
    if (!card || card.id !== this.state.shownId) return;
    if (answeredFrames(card).some(({ id }) => id === (this.frameOnScreen ?? card.id)))
      this.record(card, answer);
  }

  /** The ticks are the card's, so they come back with an undo and reach no other image. */
  tick(change: (card: Card) => Ticks): void {
    const [card, ...rest] = this.state.cards;
    if (card && card.id === this.state.shownId)
      this.update({ cards: [{ ...card, ticks: change(card) }, ...rest] });
  }

  /** Skips an image that went to a reviewer. The rest of its group stays. */
  passOn(imageId: string): void {
    const [card] = this.state.cards;
    if (!card || !idsOf([card]).includes(imageId)) return;
    this.record(framesOf(card).length > 1 ? { ...card, apart: [imageId], viewed: imageId } : card, PASSED);
  }

  /** The card stands for the first. */
  private record(card: Card, answer: Answer): void {
    const rest = this.state.cards.slice(1);
    const [decided, left] = split(card);
    const labels = idsOf([decided]).map((imageId) => labelOf(imageId, answer));
    const key = this.outbox.addMany(this.projectId, labels, answer.caption);
    for (const { image_id } of labels) {
      this.answeredMeanwhile.add(image_id);
      if (answer.kind === "skip") this.revisit?.passed.add(image_id);
    }
    const earlier = this.state.history.filter((step) => step.card.id !== decided.id);
    const step = { card: decided, answer: summaryOf(answer), whole: left && card, key };
    this.arrange(left ? [left, ...rest] : rest, [...earlier, step].slice(-HISTORY_STEPS));
    this.refill();
  }

  /** Sets a frame of the current group apart, or takes it back in. */
  toggleApart(frameId: string): void {
    const [card, ...rest] = this.state.cards;
    if (card) this.arrange([toggled(card, frameId), ...rest]);
  }

  view(frameId: string): void {
    const [card, ...rest] = this.state.cards;
    if (card) this.arrange([{ ...card, viewed: frameId }, ...rest]);
  }

  /** Until the frame in view has loaded, another one is on screen, and no answer may go past that. */
  markFrameOnScreen(frameId: string | undefined): void {
    this.frameOnScreen = frameId;
  }

  /** The one answer that an image which cannot be shown may get. */
  skipUnseen(imageId: string): void {
    this.markShown(imageId);
    this.answer(SKIP);
  }

  /** Takes back the latest answer, or the given one, and shows its image again. */
  undo(step = this.state.history.at(-1)): void {
    if (!step || !this.state.history.includes(step)) return;
    const { card, answer, whole, key } = step;
    const retractions = idsOf([card]).map((image_id): Label => ({ image_id, kind: "retract", undoes: key }));
    this.outbox.addMany(this.projectId, retractions, `Undo of ${answer.caption}`);
    // A group comes back whole while its other frames still wait, so that the cut can be changed too.
    const waiting = idsOf([card, ...this.state.cards]);
    const back = whole && idsOf([whole]).every((id) => waiting.includes(id)) ? whole : card;
    const others = this.state.cards.filter(({ id }) => !idsOf([back]).includes(id));
    this.arrange(
      [{ ...back, undone: answer.caption }, ...others],
      this.state.history.filter((other) => other !== step),
    );
  }

  revisitSkipped(): void {
    this.revisit = { passed: new Set(), parked: [] };
    this.update({ exhausted: false });
    this.refill();
  }

  /** Frees what this user's other tabs hold, or held when they crashed. */
  async reclaim(): Promise<void> {
    await this.leases.release().catch(() => undefined);
    this.refill();
  }

  /** Trades images that were drawn at random, for want of a ranking, for ranked ones. */
  replaceUnranked(): Promise<void> {
    return this.replace((card) => card.picked_by === "unranked");
  }

  /** Trades images that were picked before a search began for those that it finds. */
  replaceForClassSearch(): Promise<void> {
    return this.replace((card) => !["sought", "audit"].includes(card.picked_by));
  }

  /** Call on any sign of life. Leases of an abandoned tab run out, and their images go to others. */
  async renewIfDue(): Promise<void> {
    if (Date.now() - this.renewedAt < this.idleMs / 3) return;
    // The server leases an undone image back only once the undo has reached it.
    const unsaved = this.unsavedIds();
    const asked = idsOf(this.state.cards).filter((id) => !unsaved.has(id));
    if (asked.length === 0) return;
    this.renewedAt = Date.now();
    const kept = await this.leases.renew(asked).catch(() => asked);
    const cards = this.state.cards.filter(({ id }) => kept.includes(id) || !asked.includes(id));
    if (cards.length === this.state.cards.length) return;
    this.arrange(cards);
    this.refill();
  }

  refill(): void {
    if (!this.running || this.leasing || this.state.cards.length > REFILL_AT) return;
    clearTimeout(this.pollTimer);
    void this.leaseMore();
  }

  private async replace(isOutdated: (card: Card) => boolean): Promise<void> {
    const outdated = this.state.cards.slice(KEPT_READY).filter((card) => isOutdated(card) && !card.undone);
    if (outdated.length === 0) return;
    this.arrange(this.state.cards.filter((card) => !outdated.includes(card)));
    await this.release(idsOf(outdated));
    this.refill();
  }

  private async leaseMore(): Promise<void> {
    const { run, revisit } = this;
    this.leasing = true;
    this.answeredMeanwhile = this.unsavedIds();
    let offered: QueueItem[] = [];
    let failure = null;
    let held = 0;
    try {
      // Only with empty hands, or a tab that nobody looks at would keep taking others' images.
      const inHand = this.state.cards.length;
      const lease = await this.leases.lease(HELD_IMAGES - inHand, revisit !== undefined, inHand === 0);
      offered = lease.items;
      held = lease.held ?? 0;
      this.idleMs = lease.idle_in * 1000;
    } catch (error) {
      failure = messageOf(error);
    }
    if (run !== this.run) return this.release(idsOf(offered));
    this.leasing = false;

    this.take(offered);
    const exhausted = failure === null && offered.length === 0;
    if (exhausted && revisit && this.state.cards.length === 0) {
      this.revisit = undefined;
      void this.release(revisit.parked);
    }
    this.update({ exhausted, held, failure });
    if (offered.length > 0) {
      this.polls = 0;
      this.refill();
    } else {
      this.pollTimer = setTimeout(() => this.refill(), POLL_MS[this.polls++] ?? POLL_MS.at(-1));
    }
  }

  private take(offered: QueueItem[]): void {
    const cards = [...this.state.cards];
    if (cards.length === 0) this.renewedAt = Date.now();
    for (const item of offered) {
      // Kept on lease until the round ends, or the server would offer it again at once.
      if (this.revisit?.passed.has(item.id)) this.revisit.parked.push(...idsOf([item]));
      else if (!this.answeredMeanwhile.has(item.id) && !cards.some(({ id }) => id === item.id))
        cards.push(item);
    }
    if (offered.length > 0) this.arrange(cards);
  }

  private arrange(cards: Card[], history = this.state.history): void {
    const [before, after] = [this.state.cards, cards].map((each) => idsOf(each.slice(0, 1)).join());
    const shownId = before === after ? this.state.shownId : null;
    this.update({ cards, history, shownId });
    void afterPaint().then(() => this.running && this.remember());
  }

  /** For a reload. Writing a long history takes milliseconds, which must not come before a paint. */
  private remember(): void {
    const { history } = this.state;
    if (history !== this.rememberedHistory) this.tab.write(`${this.tabKey}.history`, history.map(storable));
    this.rememberedHistory = history;
    this.tab.write(`${this.tabKey}.held`, this.heldIds());
  }

  private heldIds(): string[] {
    return [...idsOf(this.state.cards), ...(this.revisit?.parked ?? [])];
  }

  /** Images whose last word from here has not reached the server. */
  private unsavedIds(): Set<string> {
    return new Set(this.outbox.state.pending.flatMap(labelsIn).map((label) => label.image_id));
  }

  /** A failure is harmless: leases expire. */
  private async release(imageIds: string[]): Promise<void> {
    if (imageIds.length > 0) await this.leases.release(imageIds).catch(() => undefined);
  }
}
