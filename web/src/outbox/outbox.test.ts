import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ApiError, Unreachable } from "../api/errors";
import { memoryStorage } from "../lib/memoryStorage.testing";
import { type Entry, Outbox } from "./outbox";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function receiver() {
  const keys = new Set<string>();
  const server = {
    applied: [] as string[],
    before: (() => undefined) as (entry: Entry) => Error | undefined,
    after: undefined as Error | undefined,
    send: async (entry: Entry) => {
      await new Promise((resolve) => setTimeout(resolve, 5));
      const error = server.before(entry);
      if (error) throw error;
      if (!keys.has(entry.key)) server.applied.push(entry.label.image_id);
      keys.add(entry.key);
      if (server.after) throw server.after;
    },
  };
  return server;
}

function started(server: ReturnType<typeof receiver>, storage = memoryStorage(), user = "u") {
  const outbox = new Outbox(user, storage, server.send);
  outbox.start();
  return outbox;
}

function answer(outbox: Outbox, ...imageIds: string[]) {
  for (const image_id of imageIds) outbox.add("p", { image_id, class_id: "c" }, "cat");
}

const settle = () => vi.advanceTimersByTimeAsync(10_000);

test.each([
  new Unreachable(),
  new Unreachable(404),
  new ApiError(401, "Sign in"),
  new ApiError(429, "Slow down"),
  new ApiError(500, "Disk full"),
])("answers wait out %s and then arrive in order", async (error) => {
  const server = receiver();
  server.before = () => error;
  const outbox = started(server);
  answer(outbox, "a", "b", "c");
  await settle();
  expect(outbox.state.pending).toHaveLength(3);
  expect(outbox.state.failure).toBe(error.message);

  server.before = () => undefined;
  await settle();
  expect(server.applied).toEqual(["a", "b", "c"]);
  expect(outbox.state).toMatchObject({ pending: [], refused: [], failure: null });
});

test("an answer whose acknowledgement was lost is applied once, even across a reload", async () => {
  const [server, storage] = [receiver(), memoryStorage()];
  server.after = new Unreachable();
  const first = started(server, storage);
  answer(first, "a", "b");
  await settle();
  first.stop();

  server.after = undefined;
  started(server, storage);
  await settle();
  expect(server.applied).toEqual(["a", "b"]);
  expect(storage.keys("")).toEqual([]);
});

test("order survives a clock that was set back", async () => {
  const [server, storage] = [receiver(), memoryStorage()];
  answer(new Outbox("u", storage, server.send), "a");
  vi.setSystemTime(0);
  answer(new Outbox("u", storage, server.send), "b");
  started(server, storage);
  await settle();
  expect(server.applied).toEqual(["a", "b"]);
});

test("a refused answer is kept, does not block the rest, and can be retried", async () => {
  const [server, storage] = [receiver(), memoryStorage()];
  server.before = (entry) => (entry.label.image_id === "b" ? new ApiError(403, "Not a member") : undefined);
  answer(started(server, storage), "a", "b", "c");
  await settle();
  expect(server.applied).toEqual(["a", "c"]);

  const reloaded = started(server, storage);
  expect(reloaded.state.refused.map((entry) => entry.refusal)).toEqual(["Not a member"]);
  server.before = () => undefined;
  reloaded.retry(reloaded.state.refused[0]!);
  await settle();
  expect(server.applied).toEqual(["a", "c", "b"]);
  expect(storage.keys("")).toEqual([]);
});

test("two tabs send each answer once, in the order given", async () => {
  const [server, storage] = [receiver(), memoryStorage()];
  const [left, right] = [started(server, storage), started(server, storage)];
  answer(left, "a", "b");
  right.reload();
  answer(right, "c");
  left.reload();
  await settle();
  expect(server.applied).toEqual(["a", "b", "c"]);
  expect([left.state.pending, right.state.pending]).toEqual([[], []]);
});

test("another user of the browser does not send them", async () => {
  const [server, storage] = [receiver(), memoryStorage()];
  answer(new Outbox("u", storage, server.send), "a");
  started(server, storage, "u2");
  await settle();
  expect(server.applied).toEqual([]);
  expect(storage.keys("")).toHaveLength(1);
});

test("with storage full, answers are still sent, and the risk is known", async () => {
  const server = receiver();
  const outbox = started(server, memoryStorage(1));
  answer(outbox, "a", "b");
  outbox.reload();
  expect(outbox.state.volatile).toBe(true);
  await settle();
  expect(server.applied).toEqual(["a", "b"]);
  expect(outbox.state.volatile).toBe(false);
});

test("a refused answer about one class gives way only to a newer one about that class", async () => {
  const server = receiver();
  const outbox = started(server);
  const deny = (classId: string) =>
    outbox.add("p", { image_id: "a", class_ids: [], absent_class_ids: [classId] }, classId);
  server.before = () => new ApiError(403, "Not a member");
  deny("rust");
  await settle();
  server.before = () => undefined;
  deny("miner");
  expect(outbox.state.refused).toHaveLength(1);
  deny("rust");
  expect(outbox.state.refused).toEqual([]);
});
