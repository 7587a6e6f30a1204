import { ApiError } from "../../api/errors";
import type { Frame } from "../../api/types";
import { messageOf } from "../../lib/format";
import { Store } from "../../lib/store";
import type { Loader } from "../../media/medium";

export interface Loaded {
  /** What the medium's stage shows. */
  content?: unknown;
  failure?: string;
  /** The fault is with this item, not with the connection. */
  broken?: boolean;
}

const RETRY_MS = 2000;

/** The items around the current one, by id, ready to be shown. */
export class Contents extends Store<Record<string, Loaded | undefined>> {
  private readonly held = new Map<string, { content?: unknown }>();

  constructor(private readonly loader: Loader) {
    super({});
  }

  holdOnly(frames: Frame[]): void {
    for (const [id, { content }] of this.held) {
      if (frames.some((frame) => frame.id === id)) continue;
      if (content !== undefined) this.loader.drop?.(content);
      this.held.delete(id);
      delete this.state[id];
    }
    for (const frame of frames) if (!this.held.has(frame.id)) void this.load(frame);
  }

  private async load(frame: Frame): Promise<void> {
    const slot: { content?: unknown } = {};
    this.held.set(frame.id, slot);
    const wanted = () => this.held.get(frame.id) === slot;
    while (wanted()) {
      try {
        const content = (slot.content = await this.loader.load(frame));
        return wanted() ? this.update({ [frame.id]: { content } }) : this.loader.drop?.(content);
      } catch (error) {
        if (wanted())
          this.update({ [frame.id]: { failure: messageOf(error), broken: error instanceof ApiError } });
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
}
