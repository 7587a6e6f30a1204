import type { ProjectClass } from "../api/types";
import { searcher } from "./search";

export type Branching = Pick<ProjectClass, "id" | "name" | "parent_id">;

/** Between the names of a path, as the pages show it. */
const STEP = " › ";

/** A project's classes with their parents. Without any, all lie at the top. */
export class ClassTree<Item extends Branching = ProjectClass> {
  readonly isFlat: boolean;
  /** Each class before those below it. */
  readonly ordered: Item[];
  /** The number of levels. */
  readonly height: number;
  private find?: (query: string) => Item[];
  private readonly byId: Map<string, Item>;
  private readonly children = new Map<string | null, Item[]>();

  constructor(classes: readonly Item[]) {
    this.byId = new Map(classes.map((each) => [each.id, each]));
    for (const each of classes) {
      const parentId = this.get(each.parent_id)?.id ?? null;
      if (!this.children.get(parentId)?.push(each)) this.children.set(parentId, [each]);
    }
    this.isFlat = this.children.size <= 1;
    this.ordered = this.below(null);
    this.height = classes.reduce((most, { id }) => Math.max(most, this.ancestors(id).length + 1), 1);
  }

  get(id: string | null | undefined): Item | undefined {
    return id ? this.byId.get(id) : undefined;
  }

  /** Null stands for the top. */
  childrenOf(id: string | null): Item[] {
    return this.children.get(id) ?? [];
  }

  isInner(id: string): boolean {
    return this.children.has(id);
  }

  below(id: string | null): Item[] {
    return this.childrenOf(id).flatMap((child) => [child, ...this.below(child.id)]);
  }

  /** From the top down. */
  ancestors(id: string): Item[] {
    const parent = this.get(this.get(id)?.parent_id);
    return parent ? [...this.ancestors(parent.id), parent] : [];
  }

  /** The names above a class. Empty at the top. */
  trail(id: string): string {
    return this.ancestors(id)
      .map(({ name }) => name)
      .join(STEP);
  }

  /** These classes and all above them, without ids that the project no longer has. */
  withAncestors(ids: readonly string[]): Set<string> {
    const known = ids.filter((id) => this.byId.has(id));
    return new Set(known.flatMap((id) => [...this.ancestors(id).map((above) => above.id), id]));
  }

  /** Without those that go without saying. */
  deepest(ids: readonly string[]): Item[] {
    const all = this.withAncestors(ids);
    return this.ordered.filter(({ id }) => all.has(id) && !this.childrenOf(id).some((c) => all.has(c.id)));
  }

  /** Finds a class by its own name, or by those above it. The first use prepares it. */
  get search(): (query: string) => Item[] {
    return (this.find ??= searcher(this.ordered, ({ id }) => this.ancestors(id)));
  }

  caption(ids: readonly string[]): string {
    return this.deepest(ids)
      .map(({ name }) => name)
      .join(" + ");
  }
}

const trees = new WeakMap<readonly ProjectClass[], ClassTree>();

/** Built once for each version of the classes. */
export function treeOf(classes: readonly ProjectClass[]): ClassTree {
  const tree = trees.get(classes) ?? new ClassTree(classes);
  trees.set(classes, tree);
  return tree;
}
