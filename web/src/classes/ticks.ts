import type { Known } from "../api/types";
import type { Branching, ClassTree } from "./tree";

type Tree = ClassTree<Branching>;

/** The ids of the classes that someone has ticked. A tick holds for the classes above it too. */
export type Ticks = readonly string[];

/** Unticking a class unticks all below it. */
export function toggledTick(tree: Tree, ticks: Ticks, id: string): Ticks {
  if (!tree.withAncestors(ticks).has(id)) return [...ticks, id];
  return ticks.filter((ticked) => !tree.withAncestors([ticked]).has(id));
}

/** What is known counts for more than what is suggested. */
export function firstTicks(tree: Tree, suggested: Ticks | null | undefined, known?: Known | null): Ticks {
  const denied = new Set(known?.absent_class_ids);
  const allowed = (suggested ?? []).flatMap((id) => {
    const path = [...tree.withAncestors([id])];
    const cut = path.findIndex((each) => denied.has(each));
    return (cut < 0 ? path : path.slice(0, cut)).slice(-1);
  });
  return [...new Set([...(known?.class_ids ?? []), ...allowed])];
}

/**
 * These apply, and no others. It names the others, so that a class which this page has not heard of stays
 * unknown. So does all below a class that is ticked with none of its children, unless it was `denied` before.
 */
export function wholeAnswer(tree: Tree, ticks: Ticks, denied: Ticks = []): Known {
  const class_ids = tree.deepest(ticks).map(({ id }) => id);
  const applying = tree.withAncestors(ticks);
  const unspoken = new Set(class_ids.flatMap((id) => tree.below(id)).map(({ id }) => id));
  for (const id of denied) unspoken.delete(id);
  const absent = tree.ordered.filter(({ id }) => !applying.has(id) && !unspoken.has(id));
  return { class_ids, absent_class_ids: absent.map(({ id }) => id) };
}

/** Speaks only of the classes that were asked about, and of those whose tick differs from `before`. */
export function partialAnswer(tree: Tree, ticks: Ticks, asked: Ticks, before: Ticks = ticks): Known {
  const [applying, applied] = [tree.withAncestors(ticks), tree.withAncestors(before)];
  const spoken = tree.ordered
    .map(({ id }) => id)
    .filter((id) => asked.includes(id) || applying.has(id) !== applied.has(id));
  return {
    class_ids: spoken.filter((id) => applying.has(id)),
    absent_class_ids: spoken.filter((id) => !applying.has(id)),
  };
}

/** Where a label can be refined: its classes with others below, and of several labels those that it leaves open. */
export function leftOpen(tree: Tree, known: Known, isMultiLabel: boolean): string[] {
  const spoken = new Set([...tree.withAncestors(known.class_ids), ...known.absent_class_ids]);
  const coarse = known.class_ids.filter((id) => tree.below(id).some((each) => !spoken.has(each.id)));
  const isNew = ({ id, parent_id }: Branching) =>
    !spoken.has(id) && (parent_id === null || (spoken.has(parent_id) && !coarse.includes(parent_id)));
  return [...coarse, ...(isMultiLabel ? tree.ordered.filter(isNew).map(({ id }) => id) : [])];
}
