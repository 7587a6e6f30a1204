import { Tags } from "lucide-react";
import type { CSSProperties } from "react";
import { Link } from "react-router";
import type { Report } from "../api/types";
import { count } from "../lib/format";
import { Card } from "../ui/Card";
import { Empty } from "../ui/Empty";

export function ClassCounts({ classes }: { classes: Report["classes"] }) {
  const sorted = classes.toSorted((a, b) => b.labeled - a.labeled);
  const most = sorted[0]?.labeled || 1;
  const seen = classes.filter((each) => each.labeled > 0).length;
  const longestName = classes.reduce((longest, { name }) => Math.max(longest, name.length), 0);
  return (
    <Card
      title="Labels per class"
      about={classes.length > 0 && `${count(seen)} of ${count(classes.length)} have a label.`}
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
          {sorted.map(({ id, name, labeled }) => (
            <li key={id}>
              <span className="clip" title={name}>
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
