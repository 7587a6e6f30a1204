import { expect, test } from "vitest";
import { newClasses, parseNames } from "./names";
import { completions, named, searcher } from "./search";

const names = [
  "bobcat",
  "tiger cat",
  "caterpillar",
  "cat",
  "coat",
  "SeaLake",
  "crème_brûlée",
  "кошка",
  "C++",
];
const find = (query: string) => searcher(names.map((name) => ({ name })))(query).map((item) => item.name);

test("closer matches come first", () => {
  expect(find("cat")).toEqual(["cat", "caterpillar", "tiger cat", "bobcat", "coat"]);
});

test.each([
  ["lake", "SeaLake"],
  ["sealake", "SeaLake"],
  ["creme bru", "crème_brûlée"],
  ["cat tig", "tiger cat"],
  ["КОШ", "кошка"],
  ["c++", "C++"],
])("%s finds %s", (query, name) => {
  expect(find(query)).toEqual([name]);
});

test("nothing is found for letters that no name holds", () => {
  expect(find("zebra")).toEqual([]);
});

test("a typed name may be a class in other capitals, or a part of one", () => {
  const classes = ["apple", "Apple pie", "a", "AA", "Aa"].map((name) => ({ name }));
  expect(["APPLE ", "A", "Aa", "app"].map((typed) => named(classes, typed)?.name)).toEqual([
    "apple",
    undefined,
    "Aa",
    undefined,
  ]);
  expect(completions(classes, "App").map(({ name }) => name)).toEqual(["apple", "Apple pie"]);
  expect(completions(classes, "ape")).toEqual([]);
});

test("names are split by commas on one line and by lines otherwise", () => {
  expect(parseNames(" cat, dog,, cat \n")).toEqual(["cat", "dog"]);
  expect(parseNames("tench, Tinca tinca\r\n\r\ngoldfish")).toEqual(["tench, Tinca tinca", "goldfish"]);
});

test.each([
  ["bird > crow, cat", undefined, "paths"],
  ["bird/crow", undefined, "names"],
  ["bird/crow", true, "paths"],
  ["size > 5 mm, >50", undefined, "names"],
  ["a > b", false, "names"],
  ["cat", true, "names"],
])("%s, said to be paths: %s, is sent as %s", (text, asPaths, kind) => {
  expect(newClasses({ text, asPaths })).toEqual({ [kind]: parseNames(text) });
});
