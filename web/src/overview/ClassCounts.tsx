import { Tags } from "lucide-react";
import type { CSSProperties } from "react";
import { Link } from "react-router";
import type { Report } from "../api/types";
import type { ClassTree } from "../classes/tree";
import { count } from "../lib/format";
import { useClassTree } from "../projects/queries";
import { Card } from "../ui/Card";
import { Empty } from "../ui/Empty";

type Counted = Report["classes"][number] & { depth: number };

/** Each class under its parent, the largest first. A parent counts the labels of those below it too. */
function counted(tree: ClassTree, classes: Report["classes"]): Counted[] {
  const own = new Map(classes.map((each) => [each.id, each]));
  const branches = (parentId: string | null, depth: number): Counted[][] =>
    tree
      .childrenOf(parentId)
      .flatMap(({ id }) => {
        const [each, below] = [own.get(id), branches(id, depth + 1)];
        const inherited = below.reduce((sum, [child]) => sum + (child?.labeled ?? 0), 0);
        return each ? [[{ ...each, depth, labeled: each.labeled + inherited }, ...below.flat()]] : [];
      })
      .sort(([a], [b]) => (b?.labeled ?? 0) - (a?.labeled ?? 0));
  return branches(null, 0).flat();
}

export function ClassCounts({ classes }: { classes: Report["classes"] }) {
  const tree = useClassTree();
  const sorted = counted(tree, classes);
  const most = sorted[0]?.labeled || 1;
  const seen = sorted.filter((each) => each.labeled > 0).length;
  const longestName = sorted.reduce(
    (longest, { name, depth }) => Math.max(longest, name.length + 2 * depth),
    0,
  );
  return (
    <Card
      title="Labels per class"
      about={
        classes.length > 0 &&
        `${count(seen)} of ${count(classes.length)} have a label.${tree.isFlat ? "" : " A parent includes those under it."}`
      }
    >
      {classes.length === 0 ? (
        <Empty
          icon={Tags}
          title="No classes yet"
          actions={
            <Link className="button" to="label">
              Name the classes
            </Link>
          }
        >
          They are what the model learns to tell apart.
        </Empty>
      ) : (
        <ul
          className="bars scrolls"
          tabIndex={0}
          aria-label="Labels per class"
          style={{ "--name": `${longestName + 2}ch` } as CSSProperties}
        >
          {sorted.map(({ id, name, labeled, depth }) => (
            <li key={id}>
              <span className="clip" title={name} style={{ paddingLeft: `${2 * depth}ch` }}>
                {name}
              </span>
              <span className="bar" style={{ width: `${(100 * labeled) / most}%` }} />
              <span className="numeric">{count(labeled)}</span>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
