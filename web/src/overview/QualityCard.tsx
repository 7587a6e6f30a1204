import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type CSSProperties, useState } from "react";
import { Link } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import type { Quality } from "../api/types";
import { LevelSelect } from "../classes/LevelSelect";
import { count, plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useClassTree, useIsMultiLabel, useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Why } from "../ui/Why";
import { ClassShares, Share } from "./ClassShares";
import "./quality.css";

/** With more classes, the matrix holds those that are confused most. */
const MOST_CLASSES = 20;

export function QualityCard() {
  const noun = useNoun();
  const [{ id }, tree, isMultiLabel] = [useProject(), useClassTree(), useIsMultiLabel()];
  const [level, setLevel] = useState<number>();
  const { data: quality } = useQuery({
    queryKey: ["quality", id, level],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/projects/{project_id}/quality", { params: { ...inProject(id), query: { level } } }),
      ),
    placeholderData: keepPreviousData,
    refetchInterval: 4000,
  });
  if (!quality?.audited) return null;
  const listed = new Set(quality.classes.map((each) => each.id));
  const parents = quality.classes.filter(({ id }) => tree.childrenOf(id).some((c) => listed.has(c.id)));
  const inCells = new Set(quality.confusion.flatMap((cell) => [cell.class_id, said(cell)]));
  const toldApart = quality.classes.filter((each) => !parents.includes(each) || inCells.has(each.id));
  const classes = mostConfused({ ...quality, classes: toldApart });
  const fewer =
    classes.length < toldApart.length ? ` The ${MOST_CLASSES} most confused classes are shown.` : "";
  return (
    <Card
      title="Where the model errs"
      action={<LevelSelect level={level} onChange={setLevel} />}
      about={
        <>
          On {plural(quality.audited, "spot check")}.{" "}
          {isMultiLabel
            ? "Each class is judged on its own, where the answer speaks of it."
            : `Each row is what people answered, and each column what the model said. A number opens its ${noun.many}.${fewer}`}
          <Why>
            {!isMultiLabel && "This is the confusion matrix. "}“Found” is the recall: the share of a class's{" "}
            {noun.many} that the model gave that class. “Right when said” is the precision: the share that it
            got right, of the {noun.many} that it gave that class. Beside each is its 95% interval.
          </Why>
        </>
      }
    >
      {isMultiLabel ? (
        <ClassShares classes={quality.classes} label="Class" />
      ) : (
        <>
          <Confusion quality={quality} classes={classes} />
          {parents.length > 0 && <ClassShares classes={parents} label="Parent class" />}
        </>
      )}
      {quality.trend && <Trend {...quality.trend} />}
    </Card>
  );
}

function Confusion({ quality, classes }: { quality: Quality; classes: Quality["classes"] }) {
  const cells = new Map<string, number>();
  for (const cell of quality.confusion) {
    const key = `${cell.class_id} ${said(cell)}`;
    cells.set(key, (cells.get(key) ?? 0) + cell.images);
  }
  const most = Math.max(...cells.values());
  const withNone = [...classes, { id: null, name: "None of these", precision: null, recall: null }];
  const rows = quality.confusion.some((cell) => cell.class_id === null) ? withNone : classes;
  const columns = quality.confusion.some((cell) => cell.predicted_none) ? withNone : classes;
  return (
    <div className="confusion" tabIndex={0} role="group" aria-label="Answers by class">
      <table>
        <thead>
          <tr>
            <td />
            {columns.map((each) => (
              <th key={each.id} scope="col" className="upright" title={each.name}>
                <span className="clip">{each.name}</span>
              </th>
            ))}
            <th scope="col">Found</th>
            <th scope="col">Right when said</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.id}>
              <th scope="row" className="clip" title={row.name}>
                {row.name}
              </th>
              {columns.map((column) => {
                const images = cells.get(`${row.id} ${column.id}`);
                const given = row.id ? `class_id=${row.id}` : "source=none";
                const predicted = column.id ? `predicted_class_id=${column.id}` : "outcome=none";
                return (
                  <td key={column.id} className="cell">
                    {images && (
                      <Link
                        to={`explore?audited=true&${given}&${predicted}`}
                        aria-label={`${count(images)} ${row.name} taken for ${column.name}`}
                        data-right={row.id === column.id}
                        style={{ "--share": `${20 + (45 * images) / most}%` } as CSSProperties}
                      >
                        {count(images)}
                      </Link>
                    )}
                  </td>
                );
              })}
              <Share share={row.recall} />
              <Share share={row.precision} />
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A class id, or null for "none of these". */
function said(cell: Quality["confusion"][number]): string | null {
  return cell.predicted_none ? null : cell.predicted_class_id;
}

function mostConfused({ classes, confusion }: Quality): Quality["classes"] {
  const errors = new Map<string | null, number>();
  for (const cell of confusion)
    for (const id of cell.class_id === said(cell) ? [] : [cell.class_id, said(cell)])
      errors.set(id, (errors.get(id) ?? 0) + cell.images);
  const worst = classes
    .toSorted((a, b) => (errors.get(b.id) ?? 0) - (errors.get(a.id) ?? 0))
    .slice(0, MOST_CLASSES);
  return classes.filter((each) => worst.includes(each));
}

const TRENDS = {
  helps: "More labels still make the model better.",
  flat: "More labels help little now.",
  unknown: "It takes more spot checks to tell whether more labels still help.",
};

function Trend({ verdict, gain, gain_at_most }: NonNullable<Quality["trend"]>) {
  const points = (fraction: number) => (100 * fraction).toFixed(1);
  return (
    <p>
      {TRENDS[verdict]}
      <Why>
        Against a model with the first half of the labels, accuracy on the spot checks has changed by{" "}
        {points(gain)} percentage points. The true gain is likely {points(gain_at_most)} at most.
      </Why>
    </p>
  );
}
