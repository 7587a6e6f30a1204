import { isRefusal, type Question } from "../api/errors";
import type { Progress } from "../api/multipart";
import type { Limits, UploadResult } from "../api/types";
import { messageOf } from "../lib/format";
import { Store } from "../lib/store";
import {
  excessOf,
  foldersOf,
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
  folders: string;
  domain: string;
  /** The answer to a question about an archive, by its option. */
  answers?: Record<string, string>;
}

export interface Conditions {
  limits: Limits;
  poolIsEmpty: boolean;
}

export interface Transport {
  conditions(): Promise<Conditions>;
  /** Answers with null for each file whose bytes the pool lacks. */
  offer(transfer: Transfer): Promise<(UploadResult | null)[]>;
  images(transfer: Transfer, progress: Progress): Promise<UploadResult[]>;
  /** Answers with the id of the job that unpacks it. */
  archive(transfer: Transfer, progress: Progress): Promise<string>;
  /** Has the server list files that it never got to judge, beside those that it refused itself. */
  report(problems: Problem[]): Promise<void>;
}

export interface Asked {
  transfer: Transfer;
  question: Question;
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
  repaired: number;
  duplicate: number;
  ignored: number;
  rejected: number;
  /** Refusals, and remarks on files that went in. */
  problems: Problem[];
  archives: { name: string; jobId: string }[];
  /** Archives that wait for an answer. */
  asked: Asked[];
}

const IDLE: UploadState = {
  phase: "idle",
  failure: null,
  totalFiles: 0,
  sentFiles: 0,
  totalBytes: 0,
  sentBytes: 0,
  added: 0,
  repaired: 0,
  duplicate: 0,
  ignored: 0,
  rejected: 0,
  problems: [],
  archives: [],
  asked: [],
};
const RETRY_MS = [500, 2000, 5000];

const bytesOf = (files: Picked[]) => files.reduce((sum, { file }) => sum + file.size, 0);

/** Sends one project's files batch by batch. Sending a batch again is safe: the same bytes add nothing. */
export class Uploader extends Store<UploadState> {
  private waiting: Transfer[] = [];
  private unreported: Problem[] = [];
  private settledBytes = 0;
  private conditions?: Conditions;
  private abort = new AbortController();

  constructor(private readonly transport: Transport) {
    super(IDLE);
  }

  add({ files, problems }: Selection, labelsFromFolders: boolean, domain = ""): void {
    if (this.state.phase === "done" && this.state.asked.length === 0) this.dismiss();
    this.unreported.push(...problems);
    const folders = labelsFromFolders ? foldersOf(files) : "";
    this.waiting.push(
      ...intoBatches(files).map((batch) => ({ files: batch, labelsFromFolders, folders, domain })),
    );
    this.update({
      totalFiles: this.state.totalFiles + files.length,
      totalBytes: this.state.totalBytes + bytesOf(files),
      rejected: this.state.rejected + problems.length,
      problems: [...this.state.problems, ...problems],
    });
    this.report();
    this.resume();
  }

  /** Lists a file that was sent another way, with the job that loads it. */
  follow(name: string, jobId: string): void {
    const { phase, totalFiles, sentFiles, archives } = this.state;
    this.update({
      phase: phase === "idle" ? "done" : phase,
      totalFiles: totalFiles + 1,
      sentFiles: sentFiles + 1,
      archives: [...archives, { name, jobId }],
    });
  }

  /** Without a value, the archive is left out. */
  answer(asked: Asked, value?: string): void {
    const { transfer, question } = asked;
    this.update({ asked: this.state.asked.filter((other) => other !== asked) });
    if (value === undefined) return;
    this.waiting.push({ ...transfer, answers: { ...transfer.answers, [question.option]: value } });
    this.resume();
  }

  resume(): void {
    if (this.state.phase === "sending") return;
    this.abort = new AbortController();
    this.conditions = undefined;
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

  /** After a failure they go with the next ones. The page lists them either way. */
  private report(): void {
    const problems = this.unreported.splice(0);
    if (problems.length > 0) this.transport.report(problems).catch(() => this.unreported.push(...problems));
  }

  private refuse(transfer: Transfer, reasonOf: (picked: Picked, at: number) => string | undefined): boolean {
    const reasons = transfer.files.map(reasonOf);
    const problems = transfer.files.flatMap(({ path }, at) => {
      const reason = reasons[at];
      return reason ? [{ name: path, reason }] : [];
    });
    if (problems.length === 0) return false;
    this.unreported.push(...problems);
    this.settle(
      transfer,
      problems.map((problem) => ({ ...problem, status: "rejected", id: null })),
      transfer.files.filter((_, at) => !reasons[at]),
    );
    return true;
  }

  private async send(transfer: Transfer, signal: AbortSignal): Promise<void> {
    const { limits, poolIsEmpty } = (this.conditions ??= await this.transport.conditions());
    if (this.refuse(transfer, (picked) => excessOf(picked, limits))) return;
    const files = transfer.files.slice(0, limits.max_files_per_request);
    const onProgress = (fraction: number) =>
      this.update({ sentBytes: this.settledBytes + fraction * bytesOf(files) });
    const name = files[0]?.path ?? "";
    if (isArchive(name)) {
      const jobId = await this.transport.archive(transfer, { signal, onProgress });
      this.update({ archives: [...this.state.archives, { name, jobId }] });
      return this.settle(transfer, [], []);
    }
    const known = poolIsEmpty ? [] : await this.transport.offer({ ...transfer, files });
    const needed = files.filter((_, at) => !known[at]);
    if (signal.aborted) return;
    const sent =
      needed.length > 0
        ? await this.transport.images({ ...transfer, files: needed }, { signal, onProgress })
        : [];
    this.settle(
      transfer,
      [...known.filter((result) => result !== null), ...sent],
      transfer.files.slice(files.length),
    );
  }

  /** Whether the failure was the fault of files, which are then listed so that the rest can go on. */
  private async setAsideCulprits(transfer: Transfer, error: unknown): Promise<boolean> {
    const { files } = transfer;
    if (isRefusal(error) && error.question) {
      this.waiting.shift();
      this.update({ asked: [...this.state.asked, { transfer, question: error.question }] });
      return true;
    }
    if (isRefusal(error)) return this.refuse(transfer, () => error.message);
    // One unreadable file fails the whole request, and looks like a dropped connection.
    const readable = await Promise.all(files.map(({ file }) => isReadable(file)));
    return this.refuse(transfer, (_, at) => (readable[at] ? undefined : UNREADABLE));
  }

  private settle(transfer: Transfer, results: UploadResult[], unsent: Picked[]): void {
    if (this.waiting[0] !== transfer) return;
    this.waiting.shift();
    if (unsent.length > 0) this.waiting.unshift({ ...transfer, files: unsent });
    this.report();
    this.settledBytes += bytesOf(transfer.files) - bytesOf(unsent);
    const counts = { ...this.state };
    for (const { status } of results) counts[status] += 1;
    const problems = results.flatMap(({ name, status, reason }) =>
      reason && status !== "ignored" ? [{ name, reason }] : [],
    );
    this.update({
      ...counts,
      sentFiles: this.state.sentFiles + transfer.files.length - unsent.length,
      sentBytes: this.settledBytes,
      problems: [...this.state.problems, ...problems],
    });
  }
}
