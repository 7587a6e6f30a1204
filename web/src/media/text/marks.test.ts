import { expect, test } from "vitest";
import { excerpt, type Mark, marksOfPieces, marksOfWords } from "./marks";

const marked = (text: string, marks: Mark[]) => marks.map(({ start, end }) => text.slice(start, end));

test.each([
  ["My CARD, and my other card", "card", ["CARD", "card"]],
  ["Un cafe\u0301 au Café", "cafe", ["cafe\u0301", "Café"]],
  ["Große Straße", "STRASSE gros", ["Groß", "Straße"]],
  ["top\n  up or up top", '"top up"', ["top\n  up"]],
  ["😀 I can’t pay (c++)", "can't (c++)", ["can’t", "(c++)"]],
  ["cardholder", "card dho", ["cardho"]],
  ["أين بطاقتي", "بطاقتي", ["بطاقتي"]],
  ["anything", '"" \u200b', []],
])("in %j a search for %j marks what the server matches", (text, words, expected) => {
  expect(marked(text, marksOfWords(text, words))).toEqual(expected);
});

test("an explanation marks the notable words without their spaces, and only in its own text", () => {
  const weights = { "😀 ": 0, "lost ": 1, "my ": 0.1, "card\n": 0.4, " fee": -0.5, " ": 0.9 };
  const pieces = Object.entries(weights).map(([text, weight]) => ({ text, weight }));
  const text = Object.keys(weights).join("");
  const marks = marksOfPieces(text, pieces);
  expect(marked(text, marks)).toEqual(["lost", "card", "fee"]);
  expect(marks.map(({ kind }) => kind)).toEqual(["for", "mildly-for", "against"]);
  expect(marksOfPieces("another text", pieces)).toEqual([]);
});

test("an excerpt says where it is cut, and goes to a match that lies far in", () => {
  expect(excerpt(" one\n\ntwo ", 20).text).toBe("one two");
  expect(excerpt("ab😀😀", 3).text).toBe("ab…");
  const { text, marks } = excerpt(`${"filler ".repeat(500)}refund${" more".repeat(50)}`, 60, "Refund");
  expect(text).toMatch(/^…(filler ){4}refund more.*…$/);
  expect(marked(text, marks)).toEqual(["refund"]);
});
