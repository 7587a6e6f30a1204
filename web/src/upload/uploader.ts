import { isRefusal } from "../api/errors";
import type { Progress } from "../api/multipart";
import type { UploadResult } from "../api/types";
import { messageOf } from "../lib/format";
import { Store } from "../lib/store";
import {
  intoBatches,
  isArchive,
  isReadable,
  type Picked,
  type Problem,
  type Selection,
  UNREADABLE,
} from "./files";

export interface Transfer {
  files: Picked[];
  labelsFromFolders: boolean;
}

export interface Transport {
  images(transfer: Transfer, progress: Progress): Promise<UploadResult[]>;
  /** Answers with the id of the job that unpacks it. */
  archive(transfer: Transfer, progress: Progress): Promise<string>;
}

export interface UploadState {
  phase: "idle" | "sending" | "paused" | "done";
  /** Why it is paused. */
  failure: string | null;
  totalFiles: number;
  sentFiles: number;
  totalBytes: number;
  sentBytes: number;
  added: number;
  duplicate: number;
  ignored: number;
  problems: Problem[];
  archives: { name: string; jobId: string }[];
}

const IDLE: UploadState = {
  phase: "idle",
  failure: null,
  totalFiles: 0,
  sentFiles: 0,
  totalBytes: 0,
  sentBytes: 0,
  added: 0,
  duplicate: 0,
  ignored: 0,
  problems: [],
  archives: [],
};
const RETRY_MS = [500, 2000, 5000];

const bytesOf = (files: Picked[]) => files.reduce((sum, { file }) => sum + file.size, 0);

/** Sends one project's files batch by batch. Sending a batch again is safe: the same bytes add nothing. */
export class Uploader extends Store<UploadState> {
  private waiting: Transfer[] = [];
  private settledBytes = 0;
  private abort = new AbortController();

  constructor(private readonly transport: Transport) {
    super(IDLE);
  }

  add({ files, problems }: Selection, labelsFromFolders: boolean): void {
    if (this.state.phase === "done") this.dismiss();
    this.waiting.push(...intoBatches(files).map((batch) => ({ files: batch, labelsFromFolders })));
    this.update({
      totalFiles: this.state.totalFiles + files.length,
      totalBytes: this.state.totalBytes + bytesOf(files),
      problems: [...this.state.problems, ...problems],
    });
    this.resume();
  }

  resume(): void {
    if (this.state.phase === "sending") return;
    this.abort = new AbortController();
    this.update({ phase: "sending", failure: null });
    void this.drain(this.abort.signal);
  }

  cancel(): void {
    this.abort.abort();
    this.waiting = [];
    this.update({ phase: "done", failure: null });
  }

  dismiss(): void {
    this.settledBytes = 0;
    this.update(IDLE);
  }

  private async drain(signal: AbortSignal): Promise<void> {
    let failures = 0;
    for (let transfer; !signal.aborted && (transfer = this.waiting[0]);) {
      try {
        await this.send(transfer, signal);
        failures = 0;
      } catch (error) {
        if (signal.aborted || (await this.setAsideCulprits(transfer, error))) continue;
        const delay = RETRY_MS[failures++];
        if (delay === undefined) return this.update({ phase: "paused", failure: messageOf(error) });
        await new Promise((resolve) => setTimeout(resolve, delay));
      }
    }
    if (!signal.aborted) this.update({ phase: "done" });
  }

  private async send(transfer: Transfer, signal: AbortSignal): Promise<void> {
    const bytes = bytesOf(transfer.files);
    const onProgress = (fraction: number) => this.update({ sentBytes: this.settledBytes + fraction * bytes });
    const name = transfer.files[0]?.path ?? "";
    if (isArchive(name)) {
      const jobId = await this.transport.archive(transfer, { signal, onProgress });
      this.update({ archives: [...this.state.archives, { name, jobId }] });
      return this.settle(transfer, [], []);
    }
    const results = await this.transport.images(transfer, { signal, onProgress });
    const having = (status: UploadResult["status"]) => results.filter((result) => result.status === status);
    this.update({
      added: this.state.added + having("added").length,
      duplicate: this.state.duplicate + having("duplicate").length,
      ignored: this.state.ignored + having("ignored").length,
    });
    const problems = having("rejected").map(({ name, reason }) => ({ name, reason: reason ?? "Refused." }));
    this.settle(transfer, problems, []);
  }

  /** Whether the failure was the fault of files, which are then listed so that the rest can go on. */
  private async setAsideCulprits(transfer: Transfer, error: unknown): Promise<boolean> {
    const { files } = transfer;
    if (isRefusal(error)) {
      this.settle(
        transfer,
        files.map(({ path }) => ({ name: path, reason: error.message })),
        [],
      );
      return true;
    }
    // One unreadable file fails the whole request, and looks like a dropped connection.
    const readable = await Promise.all(files.map(({ file }) => isReadable(file)));
    const problems = files
      .filter((_, at) => !readable[at])
      .map(({ path }) => ({ name: path, reason: UNREADABLE }));
    if (problems.length > 0)
      this.settle(
        transfer,
        problems,
        files.filter((_, at) => readable[at]),
      );
    return problems.length > 0;
  }

  private settle(transfer: Transfer, problems: Problem[], unsent: Picked[]): void {
    if (this.waiting[0] !== transfer) return;
    this.waiting.shift();
    if (unsent.length > 0) this.waiting.unshift({ ...transfer, files: unsent });
    this.settledBytes += bytesOf(transfer.files) - bytesOf(unsent);
    this.update({
      sentFiles: this.state.sentFiles + transfer.files.length - unsent.length,
      sentBytes: this.settledBytes,
      problems: [...this.state.problems, ...problems],
    });
  }
}
