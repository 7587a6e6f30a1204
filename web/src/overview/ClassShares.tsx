import { Link } from "react-router";
import type { Quality } from "../api/types";
import { count, outward, percent } from "../lib/format";
import { useClassTree } from "../projects/queries";

const MOST_ROWS = 300;

type ClassQuality = Quality["classes"][number];

export function Share({ share }: { share: ClassQuality["recall"] }) {
  return (
    <td className="share numeric" title={share ? `${share.right} of ${share.of}` : undefined}>
      {share && (
        <>
          {percent(share.estimate)} <span className="soft">likely {outward(share).join("–")}%</span>
        </>
      )}
    </td>
  );
}

/** Recall and precision of the classes that the spot checks say anything about, each under its parent. */
export function ClassShares({ classes, label }: { classes: ClassQuality[]; label: string }) {
  const tree = useClassTree();
  const measured = new Map(classes.filter((each) => each.recall ?? each.precision).map((c) => [c.id, c]));
  const rows = tree.ordered.flatMap(({ id }) => measured.get(id) ?? []).slice(0, MOST_ROWS);
  const unlisted = classes.length - rows.length;
  return (
    <div className="class-shares scrolls" tabIndex={0} role="group" aria-label={label}>
      <table>
        <thead>
          <tr>
            <th scope="col">{label}</th>
            <th scope="col">Found</th>
            <th scope="col">Right when said</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ id, name, recall, precision }) => (
            <tr key={id}>
              <th scope="row" style={{ paddingLeft: `${tree.ancestors(id).length}em` }}>
                <Link to={`explore?audited=true&class_id=${id}`}>{name}</Link>
              </th>
              <Share share={recall} />
              <Share share={precision} />
            </tr>
          ))}
        </tbody>
      </table>
      {unlisted > 0 && (
        <p className="soft">
          {count(unlisted)} more{" "}
          {rows.length < MOST_ROWS ? "did not come up in a spot check" : "are not shown"}.
        </p>
      )}
    </div>
  );
}
