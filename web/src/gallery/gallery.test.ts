import { expect, test } from "vitest";
import { changed } from "./filters";
import { layOut } from "./layout";

test.each([
  ["tiles", 360],
  ["tiles", 1400],
  ["rows", 360],
  ["rows", 1400],
] as const)("the last of a million %s can be scrolled to, %i pixels wide", (layout, width) => {
  const { height } = layOut(layout, 1e6, width, 800, 0);
  const { first, end, top, columns, rowHeight } = layOut(layout, 1e6, width, 800, height - 800);
  expect(height).toBeLessThan(17e6);
  expect(end).toBe(1e6);
  expect(end - first).toBeLessThan(120);
  expect(top + Math.ceil((end - first) / columns) * rowHeight).toBeCloseTo(height);
});

test("a short list keeps each row in its place", () => {
  const { first, top, columns, rowHeight } = layOut("tiles", 5000, 1400, 800, 3333);
  expect(top).toBe((first / columns) * rowHeight);
});

test("a search replaces a set and its group, and leaves other filters", () => {
  const next = changed(new URLSearchParams("set=duplicates&group=2&path=a"), { text: "cat" });
  expect(next.toString()).toBe("path=a&text=cat");
});
