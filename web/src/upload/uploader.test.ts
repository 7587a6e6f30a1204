import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ApiError, Unreachable } from "../api/errors";
import type { Picked } from "./files";
import { Uploader } from "./uploader";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function picked(path: string, readable = true): Picked {
  const arrayBuffer = () => (readable ? Promise.resolve() : Promise.reject(new Error("gone")));
  return { path, file: { size: 10, slice: () => ({ arrayBuffer }) } as unknown as File };
}

async function upload(files: Picked[], fault: (paths: string[]) => Error | undefined) {
  const uploader = new Uploader({
    images({ files }) {
      const error = fault(files.map(({ path }) => path));
      const results = files.map(({ path }) => ({
        name: path,
        status: "added" as const,
        id: path,
        reason: null,
      }));
      return error ? Promise.reject(error) : Promise.resolve(results);
    },
    archive: () => Promise.reject(new ApiError(413, "Too large.")),
  });
  uploader.add({ files, problems: [] }, false);
  await vi.runAllTimersAsync();
  return uploader;
}

test("a file that cannot be read, or a refused archive, is named and the rest goes in", async () => {
  const files = [picked("a"), picked("gone", false), picked("big.zip"), picked("b")];
  const { state } = await upload(files, (paths) => (paths.includes("gone") ? new Unreachable() : undefined));
  expect(state).toMatchObject({ phase: "done", added: 2, sentFiles: 4, sentBytes: 40 });
  expect(state.problems.map((problem) => problem.name)).toEqual(["gone", "big.zip"]);
});

test("a dropped connection pauses the upload, which resumes where it was", async () => {
  let online = false;
  const files = Array.from({ length: 300 }, (_, index) => picked(`${index}`));
  const uploader = await upload(files, (paths) =>
    online || paths.includes("0") ? undefined : new Unreachable(),
  );
  expect(uploader.state).toMatchObject({ phase: "paused", added: 200, problems: [] });
  online = true;
  uploader.resume();
  await vi.runAllTimersAsync();
  expect(uploader.state).toMatchObject({ phase: "done", added: 300 });
});
