import { expect, test } from "vitest";
import type { QueueItem } from "../api/types";
import { allTicked, labelsOf, leftUnknown, seen, sheetOf, toggled } from "./sheet";

const leased = ["a", "b", "c", "d"].map(
  (id) => ({ id, name: id, suggestion: id < "c" ? { class_id: "rust" } : null }) as QueueItem,
);
const yes = (image_id: string) => ({ image_id, class_ids: ["rust"], absent_class_ids: [] });
const no = (image_id: string) => ({ image_id, class_ids: [], absent_class_ids: ["rust"] });

test("a page about one of several classes says yes or no of each image", () => {
  const sheet = toggled(toggled(sheetOf("rust", leased, true), "b"), "c");
  expect(labelsOf(sheet)).toEqual([yes("a"), no("b"), yes("c"), no("d")]);
});

test("an image that was not shown, or cannot be told, is not taken for a no", () => {
  const sheet = allTicked(leftUnknown(toggled(sheetOf("rust", leased, true), "c"), undefined), false);
  const loads = { a: "failed", b: "shown", c: "shown", d: "shown" } as const;
  expect(labelsOf(seen(sheet, loads))).toEqual([no("b"), no("d")]);
});

test("with one class an image, a marked image gets no label", () => {
  const labels = labelsOf(toggled(sheetOf("rust", leased.slice(0, 2), false), "a"));
  expect(labels).toEqual([{ image_id: "b", class_id: "rust" }]);
});
