import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Unreachable } from "../../api/errors";
import type { QueueItem } from "../../api/types";
import { memoryStorage } from "../../lib/memoryStorage.testing";
import { Outbox } from "../../outbox/outbox";
import { classAnswer, SKIP } from "./answers";
import { framesOf } from "./frames";
import { HELD_IMAGES, LabelingQueue, type Leases } from "./queue";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const CAT = classAnswer({ id: "c", name: "cat" });
const settle = () => vi.advanceTimersByTimeAsync(5000);
const ids = (queue: LabelingQueue) => queue.state.cards.map((card) => card.id);

function decide(queue: LabelingQueue, answer = CAT) {
  queue.markShown(ids(queue)[0]!);
  queue.answer(answer);
}

function world(size: number, frames = 1) {
  const pool = Array.from({ length: size }, (_, index) => `i${index}`);
  const server = {
    pool,
    leased: new Set<string>(),
    answers: new Map<string, string>(),
    saving: true,
    idle: [] as string[],
  };
  const leases: Leases = {
    lease(count, includeSkipped, takeOver) {
      for (const id of takeOver ? server.idle.splice(0) : []) server.leased.delete(id);
      const open = (id: string) =>
        !server.answers.has(id) || (includeSkipped && server.answers.get(id) === "skip");
      const picked = pool.filter((id) => open(id) && !server.leased.has(id)).slice(0, count);
      for (const id of picked) server.leased.add(id);
      const groupOf = (id: string) =>
        frames > 1 ? Array.from({ length: frames }, (_, at) => ({ id: at ? `${id}.${at}` : id })) : [];
      const items = picked.map((id) => ({ id, picked_by: "unranked", group: groupOf(id) }) as QueueItem);
      return Promise.resolve({
        items,
        model_version: null,
        expires_in: 600,
        idle_in: 60,
        held: server.leased.size,
      });
    },
    renew: (asked) => Promise.resolve(asked.filter((id) => server.leased.has(id))),
    release: (asked = pool) => Promise.resolve(asked.forEach((id) => server.leased.delete(id))),
  };
  const outbox = new Outbox("u", memoryStorage(), ({ label: { image_id, kind } }) => {
    if (!server.saving) return Promise.reject(new Unreachable());
    if (kind === "retract") {
      server.answers.delete(image_id);
      server.leased.add(image_id);
    } else {
      server.answers.set(image_id, kind ?? "class");
      server.leased.delete(image_id);
    }
    return Promise.resolve();
  });
  outbox.start();
  const tab = memoryStorage();
  async function open() {
    const queue = new LabelingQueue("p", leases, outbox, tab, "tab");
    await queue.start();
    await settle();
    return queue;
  }
  return { server, open };
}

test("a new ranking reaches the screen within ten images", async () => {
  const { server, open } = world(100);
  const queue = await open();
  server.pool.reverse();
  const seen = [];
  for (let step = 0; step < 10; step++) {
    seen.push(ids(queue)[0]);
    decide(queue);
    await settle();
    expect(ids(queue).length).toBeGreaterThan(4);
  }
  expect(seen).toContain("i99");
});

const trades = ["replaceUnranked", "replaceForClassSearch"] as const;
test.each(trades)("%s trades the images that are not about to be shown", async (trade) => {
  const { server, open } = world(100);
  const queue = await open();
  server.pool.reverse();
  await queue[trade]();
  await settle();
  expect(ids(queue).slice(0, 3)).toEqual(["i0", "i1", "i99"]);
  expect([...server.leased]).toEqual(ids(queue));
});

test("an image takes no answer before it is on screen", async () => {
  const { server, open } = world(9);
  const queue = await open();
  decide(queue);
  queue.answer(CAT);
  queue.markShown("i0");
  queue.answer(CAT);
  await settle();
  expect([...server.answers.keys()]).toEqual(["i0"]);
});

test("undo goes many steps back, also after a reload", async () => {
  const { server, open } = world(40);
  const before = await open();
  for (let step = 0; step < 20; step++) {
    decide(before);
    await settle();
  }
  before.stop();
  const queue = await open();
  for (let step = 0; step < 25; step++) queue.undo();
  await settle();
  expect(ids(queue)).toEqual(server.pool.slice(0, 20 + HELD_IMAGES));
  expect(queue.state.cards[0]?.undone).toBe("cat");
  expect(server.answers.size).toBe(0);
});

test("a tab that crashed gives its images back when it loads again", async () => {
  const { open } = world(30);
  const crashed = await open();
  expect(ids(await open())).toEqual(ids(crashed));
});

test("an image with an unsaved answer is not asked about again", async () => {
  const { server, open } = world(3);
  const queue = await open();
  server.saving = false;
  server.leased.delete("i0");
  decide(queue);
  await settle();
  expect(ids(queue)).toEqual(["i1", "i2"]);
});

test("images whose lease was lost leave the queue", async () => {
  const { server, open } = world(3);
  const queue = await open();
  server.leased.delete("i1");
  server.answers.set("i1", "class");
  await vi.advanceTimersByTimeAsync(60_000);
  await queue.renewIfDue();
  expect(ids(queue)).toEqual(["i0", "i2"]);
});

test("an empty queue picks up images that arrive later", async () => {
  const { server, open } = world(0);
  const queue = await open();
  expect(queue.state.exhausted).toBe(true);
  server.pool.push("late");
  await settle();
  expect(ids(queue)).toEqual(["late"]);
});

test("a tab takes over idle images only once it has none of its own", async () => {
  const { server, open } = world(3);
  server.leased.add("i1").add("i2");
  const queue = await open();
  server.idle.push("i1");
  await settle();
  expect(ids(queue)).toEqual(["i0"]);
  decide(queue);
  await settle();
  expect(ids(queue)).toEqual(["i1"]);
  decide(queue);
  await settle();
  expect(queue.state).toMatchObject({ cards: [], exhausted: true, held: 1 });
});

test("each skipped image comes back once per round", async () => {
  const { server, open } = world(12);
  for (const id of server.pool) server.answers.set(id, "skip");
  const queue = await open();
  queue.revisitSkipped();
  await settle();
  const seen = [];
  while (ids(queue).length > 0 && seen.length < 50) {
    seen.push(ids(queue)[0]);
    decide(queue, SKIP);
    await settle();
  }
  expect(seen).toEqual(server.pool);
  expect(server.leased.size).toBe(0);
});

test("an answer goes to the side of a group that is on screen, and its undo brings the whole back", async () => {
  const queue = await world(2, 3).open();
  const answered = () => queue.state.history.map(({ card }) => framesOf(card).map(({ id }) => id));
  queue.toggleApart("i0");
  decide(queue);
  expect(answered()).toEqual([]);
  queue.markFrameOnScreen("i0.1");
  decide(queue);
  expect(answered()).toEqual([["i0.1", "i0.2"]]);
  queue.markFrameOnScreen("i0");
  queue.answer(CAT);
  expect(ids(queue)).toEqual(["i0", "i1"]);

  queue.undo();
  expect(queue.state.cards).toMatchObject([{ apart: ["i0"], group: { length: 3 } }, { id: "i1" }]);
  queue.view("i0");
  decide(queue);
  expect(answered()).toEqual([["i0"]]);
  expect(ids(queue)).toEqual(["i0.1", "i1"]);
});

test("ticks reach neither an unseen image nor the next one, and come back with an undo", async () => {
  const queue = await world(5).open();
  const ticks = () => queue.state.cards.slice(0, 2).map((card) => card.ticks);
  queue.tick(() => ["early"]);
  expect(ticks()).toEqual([undefined, undefined]);
  queue.markShown("i0");
  queue.tick(() => ["rust"]);
  decide(queue);
  expect(ticks()).toEqual([undefined, undefined]);
  queue.undo();
  expect(ticks()).toEqual([["rust"], undefined]);
});

test("frames that are set apart get none of their group's ticks", async () => {
  const queue = await world(2, 3).open();
  queue.markShown("i0");
  queue.tick(() => ["rust"]);
  queue.toggleApart("i0.2");
  decide(queue);
  expect(queue.state.cards[0]).toMatchObject({ id: "i0.2", ticks: undefined, suggested_class_ids: null });
});
