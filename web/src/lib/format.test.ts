import { expect, test } from "vitest";
import { duration, outward, percent, plural } from "./format";

test("only certainty reads as 100%", () => {
  expect([percent(0.9996), percent(0.99996, 1), percent(1)]).toEqual(["99%", "99.9%", "100%"]);
});

test("durations carry over into the larger unit", () => {
  expect([0.2, 59.7, 3590, 5400].map(duration)).toEqual(["1 s", "1 min", "1 h 0 min", "1 h 30 min"]);
});

test("counts agree with their noun", () => {
  expect([plural(1, "image"), plural(1200, "class", "classes")]).toEqual(["1 image", "1,200 classes"]);
});

test("an interval is rounded outward", () => {
  expect(outward({ low: 0.899, high: 0.9995 })).toEqual([89, 100]);
});
