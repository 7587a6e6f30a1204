import { expect, test } from "vitest";
import { likelySeparator, textsIn } from "./pasted";

test.each([
  ["one\r\ntwo\n\n", ["one", "two"]],
  ["Dear bank,\nit is gone.\n \n\nThanks", ["Dear bank,\nit is gone.", "Thanks"]],
  [" \n ", []],
])("%j is split as it was likely meant", (pasted, texts) => {
  expect(textsIn(pasted, likelySeparator(pasted))).toEqual(texts);
});

test("one text keeps its empty lines", () => {
  expect(textsIn("one\n\ntwo\n", "nothing")).toEqual(["one\n\ntwo"]);
});
