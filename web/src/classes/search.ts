/** Lower case without accents, with one space for each separator or camel-case hump. */
function fold(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .replace(/[\s_\-/.,]+/g, " ")
    .trim();
}

function isSubsequence(letters: string, text: string): boolean {
  let position = 0;
  for (const letter of letters) {
    position = text.indexOf(letter, position) + 1;
    if (position === 0) return false;
  }
  return true;
}

/**
 * Prepares a search that puts the exact name first, then prefixes, words, parts, what lies below a match, and
 * scattered letters.
 */
export function searcher<Item extends { name: string }>(
  items: readonly Item[],
  ancestorsOf: (item: Item) => Item[] = () => [],
): (query: string) => Item[] {
  const wordsOf = new Map(items.map((item) => [item, fold(item.name).split(" ")]));
  const index = [...wordsOf].map(([item, words]) => {
    const above = ancestorsOf(item).flatMap((ancestor) => wordsOf.get(ancestor) ?? []);
    return { item, words, joined: words.join(""), path: above.length > 0 ? [...above, ...words] : undefined };
  });
  return (query) => {
    const terms = fold(query).split(" ");
    const steps = fold(query.replace(/[>›]/g, " ")).split(" ");
    const wanted = terms.join("");
    const tier = ({ item, words, joined, path }: (typeof index)[number]): number => {
      if (item.name === query.trim()) return 0;
      if (joined === wanted) return 1;
      if (joined.startsWith(wanted)) return 2;
      if (terms.every((term) => words.some((word) => word.startsWith(term)))) return 3;
      if (joined.includes(wanted)) return 4;
      if (path && steps.every((step) => path.some((word) => word.startsWith(step)))) return 5;
      return isSubsequence(wanted, joined) ? 6 : Infinity;
    };
    return index
      .map((entry) => ({ item: entry.item, tier: tier(entry) }))
      .filter((match) => match.tier < Infinity)
      .sort((a, b) => a.tier - b.tier || a.item.name.length - b.item.name.length)
      .map((match) => match.item);
  };
}

/** Those whose name holds the typed text, which may thus be only a part of what was meant. */
export function completions<Item extends { name: string }>(items: readonly Item[], typed: string): Item[] {
  return searcher(items.filter(({ name }) => fold(name).includes(fold(typed))))(typed);
}

/** The one that has this name, whatever its capitals. Single letters keep theirs. */
export function named<Item extends { name: string }>(
  items: readonly Item[],
  typed: string,
): Item | undefined {
  const loosely = (name: string) => (name.length > 1 ? name.toLowerCase().replace(/\s+/g, " ") : name);
  const name = typed.normalize().trim();
  return (
    items.find((each) => each.name === name) ?? items.find((each) => loosely(each.name) === loosely(name))
  );
}
