import { isRefusal } from "../api/errors";
import type { Label, Via } from "../api/types";
import { messageOf } from "../lib/format";
import { randomKey } from "../lib/randomKey";
import type { JsonStorage } from "../lib/storage";
import { Store } from "../lib/store";

/** Stored in the browser, so later releases must go on reading this shape. */
export interface Entry {
  /** Also the Idempotency-Key, which makes it harmless to send an entry twice or from two tabs. */
  key: string;
  order: number;
  projectId: string;
  label: Label;
  /** Those that go with it, all or none. */
  others?: Label[];
  via?: Via;
  /** The answer in words, for showing it without the project at hand. */
  caption: string;
  refusal?: string;
}

export function labelsIn({ label, others = [] }: Entry): Label[] {
  return [label, ...others];
}

/** Of two answers on one image. Partial ones about different classes stand side by side. */
function supersedes(newer: Label | undefined, older: Label): boolean {
  if (!newer?.absent_class_ids || !older.absent_class_ids) return newer !== undefined;
  const spokenOf = ({ class_ids, absent_class_ids }: Label) => [
    ...(class_ids ?? []),
    ...(absent_class_ids ?? []),
  ];
  const spoken = new Set(spokenOf(newer));
  return spokenOf(older).some((id) => spoken.has(id));
}

export interface OutboxState {
  pending: Entry[];
  refused: Entry[];
  /** Why the last attempt failed, while it is being retried. */
  failure: string | null;
  /** Some entries exist in this tab's memory alone, because browser storage would not take them. */
  volatile: boolean;
  /** Images that the last reply to a page of the grid left out, since they had an answer by then. */
  leftOut: string[];
}

const RETRY_MS = [300, 1000, 2000, 4000];
export const OUTBOX_PREFIX = "fewlabels.outbox.";

/**
 * One user's answers on their way to the server, sent oldest first and forgotten only once acknowledged.
 * Each entry has a storage key of its own, so tabs never overwrite each other and need no lock.
 */
export class Outbox extends Store<OutboxState> {
  private readonly prefix: string;
  private readonly entries = new Map<string, Entry>();
  private readonly unstored = new Set<string>();
  private lastOrder = 0;
  private failures = 0;
  private running = false;
  private sending = false;
  private retryTimer?: ReturnType<typeof setTimeout>;

  constructor(
    userId: string,
    private readonly storage: JsonStorage,
    private readonly send: (entry: Entry) => Promise<string[] | void>,
  ) {
    super({ pending: [], refused: [], failure: null, volatile: false, leftOut: [] });
    this.prefix = `${OUTBOX_PREFIX}${userId}.`;
    this.reload();
  }

  start(): void {
    this.running = true;
    this.reload();
  }

  stop(): void {
    this.running = false;
    clearTimeout(this.retryTimer);
  }

  add(projectId: string, label: Label, caption: string): void {
    this.addMany(projectId, [label], caption);
  }

  /** Returns the key by which a retraction names these answers. */
  addMany(
    projectId: string,
    [label, ...others]: Label[],
    caption: string,
    via?: Via,
    key = randomKey(),
  ): string {
    if (!label) return key;
    // A newer answer replaces a refused one, which could otherwise be retried on top of it.
    const answered = new Map([label, ...others].map((each) => [each.image_id, each]));
    for (const entry of this.state.refused) {
      const [first, ...rest] = labelsIn(entry).filter(
        (each) => !supersedes(answered.get(each.image_id), each),
      );
      if (first) this.keep({ ...entry, label: first, others: rest });
      else this.forget(entry.key);
    }
    this.lastOrder = Math.max(Date.now(), this.lastOrder + 1);
    this.keep({ key, order: this.lastOrder, projectId, label, others, via, caption });
    this.publish();
    if (this.failures === 0) this.flush();
    return key;
  }

  retry(entry: Entry): void {
    this.addMany(entry.projectId, labelsIn(entry), entry.caption, entry.via, entry.key);
  }

  discard(entry: Entry): void {
    this.forget(entry.key);
    this.publish();
  }

  /** Takes in what other tabs have added or sent. */
  reload(): void {
    for (const key of this.entries.keys()) if (!this.unstored.has(key)) this.entries.delete(key);
    for (const storageKey of this.storage.keys(this.prefix)) {
      const entry = this.storage.read<Entry>(storageKey);
      if (!entry?.label || this.unstored.has(entry.key)) continue;
      this.entries.set(entry.key, entry);
      this.lastOrder = Math.max(this.lastOrder, entry.order);
    }
    this.publish();
    this.flush();
  }

  flush(): void {
    if (!this.running || this.sending) return;
    clearTimeout(this.retryTimer);
    void this.drain();
  }

  private async drain(): Promise<void> {
    this.sending = true;
    let entry: Entry | undefined;
    while (this.running && (entry = this.state.pending[0])) {
      try {
        const leftOut = await this.send(entry);
        if (leftOut) this.update({ leftOut });
        this.forget(entry.key);
      } catch (error) {
        if (!isRefusal(error)) {
          this.retryTimer = setTimeout(() => this.flush(), RETRY_MS[this.failures++] ?? RETRY_MS.at(-1));
          this.update({ failure: messageOf(error) });
          break;
        }
        this.keep({ ...entry, refusal: error.message });
      }
      this.failures = 0;
      this.publish();
    }
    this.sending = false;
  }

  private keep(entry: Entry): void {
    this.entries.set(entry.key, entry);
    if (!this.storage.write(this.prefix + entry.key, entry)) this.unstored.add(entry.key);
  }

  private forget(key: string): void {
    this.entries.delete(key);
    this.unstored.delete(key);
    this.storage.remove(this.prefix + key);
  }

  private publish(): void {
    const all = [...this.entries.values()].sort((a, b) => a.order - b.order || (a.key < b.key ? -1 : 1));
    const pending = all.filter((entry) => entry.refusal === undefined);
    if (pending.length === 0) this.failures = 0;
    this.update({
      pending,
      refused: all.filter((entry) => entry.refusal !== undefined),
      failure: this.failures > 0 ? this.state.failure : null,
      volatile: this.unstored.size > 0,
    });
  }
}
