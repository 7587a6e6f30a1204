import { expect, test } from "vitest";
import { firstTicks, leftOpen, partialAnswer, toggledTick, wholeAnswer } from "./ticks";
import { ClassTree } from "./tree";

const parents = { sparrow: "bird", animal: null, bird: "animal", crow: "bird", cat: "animal", road: null };
const tree = new ClassTree(Object.entries(parents).map(([id, parent_id]) => ({ id, name: id, parent_id })));
const found = (query: string) => tree.search(query).map(({ id }) => id);

test("classes are ordered under their parents, whenever they were made", () => {
  expect(tree.ordered.map(({ id }) => id)).toEqual(["animal", "bird", "sparrow", "crow", "cat", "road"]);
  expect([tree.height, tree.isFlat, tree.trail("crow")]).toEqual([3, false, "animal › bird"]);
  expect(tree.caption(["road", "animal", "crow", "deleted"])).toBe("crow + road");
});

test("the search finds a class by any ancestor, after the ancestor itself", () => {
  expect(found("bird")).toEqual(["bird", "crow", "sparrow"]);
  expect(found("anim sp")).toEqual(["sparrow"]);
  expect(found("animal > bird > cr")).toEqual(["crow"]);
});

test("unticking a class unticks all below it, and leaves a parent that was ticked itself", () => {
  expect(toggledTick(tree, ["crow", "cat"], "bird")).toEqual(["cat"]);
  expect(toggledTick(tree, toggledTick(tree, ["bird"], "crow"), "crow")).toEqual(["bird"]);
  expect(toggledTick(tree, ["crow"], "crow")).toEqual([]);
});

test("a whole answer denies neither the ancestors of a tick nor what lies below it", () => {
  expect(wholeAnswer(tree, ["bird"])).toEqual({ class_ids: ["bird"], absent_class_ids: ["cat", "road"] });
  expect(wholeAnswer(tree, ["bird", "crow"])).toEqual({
    class_ids: ["crow"],
    absent_class_ids: ["sparrow", "cat", "road"],
  });
  expect(wholeAnswer(tree, ["bird"], ["crow", "bird"]).absent_class_ids).toEqual(["crow", "cat", "road"]);
  expect(wholeAnswer(tree, ["deleted"]).absent_class_ids).toHaveLength(6);
});

test("a partial answer speaks of what was asked and what was changed", () => {
  expect(partialAnswer(tree, ["bird", "road"], ["crow"], ["bird"])).toEqual({
    class_ids: ["road"],
    absent_class_ids: ["crow"],
  });
});

test("what is known overrides the suggestion", () => {
  const known = { class_ids: ["road"], absent_class_ids: ["crow"] };
  expect(firstTicks(tree, ["crow"], known)).toEqual(["road", "bird"]);
  expect(firstTicks(tree, ["cat"], { class_ids: [], absent_class_ids: ["animal", "cat"] })).toEqual([]);
  expect(firstTicks(tree, null, null)).toEqual([]);
});

test("a label is open below a coarse class, and at a class that is newer", () => {
  expect(leftOpen(tree, { class_ids: ["bird"], absent_class_ids: [] }, false)).toEqual(["bird"]);
  expect(leftOpen(tree, { class_ids: ["bird"], absent_class_ids: ["road"] }, true)).toEqual(["bird", "cat"]);
  expect(leftOpen(tree, { class_ids: ["cat"], absent_class_ids: ["bird", "crow", "sparrow"] }, true)).toEqual(
    ["road"],
  );
});
