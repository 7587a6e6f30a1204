import type { ProjectClass } from "../api/types";
import { useClassTree } from "../projects/queries";
import type { ClassTree } from "./tree";

export function indented(tree: ClassTree, id: string, text: string): string {
  return "\u2003".repeat(tree.ancestors(id).length) + text;
}

/** Each under its parent. */
export function ClassOptions({ classes }: { classes: ProjectClass[] }) {
  const [tree, offered] = [useClassTree(), new Set(classes)];
  return tree.ordered
    .filter((each) => offered.has(each))
    .map(({ id, name }) => (
      <option key={id} value={id}>
        {indented(tree, id, name)}
      </option>
    ));
}
