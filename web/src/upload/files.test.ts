import { expect, test } from "vitest";
import { intoBatches, isArchive, type Picked, walk } from "./files";

function file(fullPath: string, readable = true): FileSystemEntry {
  const read = (resolve: (file: File) => void, reject: () => void) =>
    readable ? resolve(new File([], fullPath)) : reject();
  return { fullPath, isDirectory: false, file: read } as unknown as FileSystemEntry;
}

function folder(fullPath: string, children: FileSystemEntry[]): FileSystemEntry {
  const createReader = () => {
    const left = [...children];
    return { readEntries: (resolve: (page: FileSystemEntry[]) => void) => resolve(left.splice(0, 100)) };
  };
  return { fullPath, isDirectory: true, createReader } as unknown as FileSystemEntry;
}

const sized = (path: string, megabytes = 0): Picked => ({
  path,
  file: { size: megabytes * 2 ** 20 } as File,
});

test("a walk reads every page of nested folders and names what it cannot read", async () => {
  const many = Array.from({ length: 250 }, (_, index) => file(`/pool/cat/${index}.jpg`));
  const pool = folder("/pool", [
    folder("/pool/cat", many),
    folder("/pool/empty", []),
    file("/pool/x.jpg", false),
  ]);
  const { files, problems } = await walk([pool, file("/loose.png")]);
  expect(files).toHaveLength(251);
  expect(files.map((picked) => picked.path)).toEqual(
    expect.arrayContaining(["pool/cat/249.jpg", "loose.png"]),
  );
  expect(problems.map((problem) => problem.name)).toEqual(["pool/x.jpg"]);
});

test("batches stay within 200 files", () => {
  const files = Array.from({ length: 450 }, (_, index) => sized(`${index}.jpg`));
  expect(intoBatches(files).map((batch) => batch.length)).toEqual([200, 200, 50]);
});

test("batches stay within 50 MB, and archives and huge files travel alone", () => {
  const files = [sized("a", 30), sized("x.zip"), sized("b", 15), sized("c", 90), sized("d", 1)];
  const paths = intoBatches(files).map((batch) => batch.map((picked) => picked.path));
  expect(paths).toEqual([["a", "b"], ["x.zip"], ["c"], ["d"]]);
});

test("archives are known by their ending, and hidden files are none", () => {
  const paths = ["a.ZIP", "in/a.tar.gz", "a.tgz", "zip.png", "in/._a.zip"];
  expect(paths.map(isArchive)).toEqual([true, true, true, false, false]);
});
