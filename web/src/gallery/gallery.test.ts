import { expect, test } from "vitest";
import { changed } from "./filters";
import { layOut } from "./layout";

test.each([360, 1400])("the last of a million images can be scrolled to, %i pixels wide", (width) => {
  const { height } = layOut(1e6, width, 800, 0);
  const { first, end, top, columns, rowHeight } = layOut(1e6, width, 800, height - 800);
  expect(height).toBeLessThan(17e6);
  expect(end).toBe(1e6);
  expect(end - first).toBeLessThan(120);
  expect(top + Math.ceil((end - first) / columns) * rowHeight).toBeCloseTo(height);
});

test("a short list keeps each row in its place", () => {
  const { first, top, columns, rowHeight } = layOut(5000, 1400, 800, 3333);
  expect(top).toBe((first / columns) * rowHeight);
});

test("a search replaces a set and its group, and leaves other filters", () => {
  const next = changed(new URLSearchParams("set=duplicates&group=2&path=a"), { text: "cat" });
  expect(next.toString()).toBe("path=a&text=cat");
});
