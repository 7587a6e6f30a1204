import type { Limits } from "../api/types";
import { count } from "../lib/format";

export interface Picked {
  /** Relative, with the folders that the file came in. */
  path: string;
  file: File;
}

export interface Problem {
  name: string;
  reason: string;
}

export interface Selection {
  files: Picked[];
  problems: Problem[];
}

export const UNREADABLE = "The browser could not read it. It may have been moved, or be off limits.";
const BATCH_FILES = 200;
const BATCH_BYTES = 50 * 2 ** 20;
const FOLDER_LETTERS = 500_000;

export function isArchive(path: string): boolean {
  return /(^|\/)[^./][^/]*\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))$/i.test(path);
}

/** Lets the server tell class folders from those that wrap or split them, whichever batch it sees. */
export function foldersOf(files: readonly Picked[]): string {
  const folders = new Set(files.map(({ path }) => path.slice(0, Math.max(0, path.lastIndexOf("/")))));
  const lines = [...folders].sort((a, b) => a.length - b.length).join("\n");
  return lines.length <= FOLDER_LETTERS ? lines : lines.slice(0, lines.lastIndexOf("\n", FOLDER_LETTERS));
}

/** Why the server would refuse it, which is known without sending it. */
export function excessOf({ path, file }: Picked, limits: Limits): string | undefined {
  const name = isArchive(path) ? "max_upload_bytes" : "max_image_bytes";
  if (file.size <= limits[name]) return undefined;
  return `${count(file.size)} bytes is over the limit of ${count(limits[name])} (FEWLABELS_${name.toUpperCase()})`;
}

export function fromInput(list: Iterable<File>): Selection {
  return {
    files: Array.from(list, (file) => ({ path: file.webkitRelativePath || file.name, file })),
    problems: [],
  };
}

/** Call within the drop event: the browser empties the transfer once the handler returns. */
export async function fromDrop(transfer: DataTransfer): Promise<Selection> {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const entries = items.map((item) => item.webkitGetAsEntry());
  return entries.every((entry) => entry !== null) ? walk(entries) : fromInput(transfer.files);
}

export async function walk(entries: FileSystemEntry[]): Promise<Selection> {
  const found: Selection = { files: [], problems: [] };
  async function visit(entry: FileSystemEntry): Promise<void> {
    const path = entry.fullPath.replace(/^\//, "");
    try {
      if (entry.isDirectory) {
        const reader = (entry as FileSystemDirectoryEntry).createReader();
        const next = () =>
          new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
        // Chromium lists a folder a hundred entries at a time.
        for (let page = await next(); page.length > 0; page = await next())
          await Promise.all(page.map(visit));
      } else {
        const file = await new Promise<File>((resolve, reject) =>
          (entry as FileSystemFileEntry).file(resolve, reject),
        );
        found.files.push({ path, file });
      }
    } catch {
      found.problems.push({ name: path, reason: UNREADABLE });
    }
  }
  await Promise.all(entries.map(visit));
  return found;
}

/** What goes into each request. An archive, or a file above the size limit, travels alone. */
export function intoBatches(files: readonly Picked[]): Picked[][] {
  const batches: Picked[][] = [];
  let open: Picked[] | undefined;
  let bytes = 0;
  for (const picked of files) {
    if (isArchive(picked.path)) {
      batches.push([picked]);
      continue;
    }
    if (!open || open.length === BATCH_FILES || bytes + picked.file.size > BATCH_BYTES) {
      batches.push((open = []));
      bytes = 0;
    }
    open.push(picked);
    bytes += picked.file.size;
  }
  return batches;
}

export async function isReadable(file: File): Promise<boolean> {
  try {
    await file.slice(0, 1).arrayBuffer();
    return true;
  } catch {
    return false;
  }
}
