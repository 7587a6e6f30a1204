import { Target } from "lucide-react";
import type { Accuracy, Report, Status } from "../api/types";
import { describeLevel } from "../classes/LevelSelect";
import { count, outward, percent, plural } from "../lib/format";
import { useNoun, type Noun } from "../media/nouns";
import { useClassTree, useIsMultiLabel } from "../projects/queries";
import { Card } from "../ui/Card";
import { Empty } from "../ui/Empty";
import { Why } from "../ui/Why";
import { SpotCheckRequest } from "./SpotCheckRequest";

export function AccuracyCard({ report, status }: { report: Report; status: Status }) {
  const noun = useNoun();
  const { accuracy, levels, audit } = report;
  const isMultiLabel = useIsMultiLabel();
  return (
    <Card
      title="Estimated accuracy"
      about={
        <>
          On the rest of this pool, from random spot checks.
          {isMultiLabel && ` ${noun.A} is right only if it gets all its classes, and no others.`}
          <Why>
            Only answers that the queue asked for without a suggestion count, so imported labels do not.
            Near-copies of labeled {noun.many} make a pool easier than new {noun.many} are: exporting the
            model measures it on those too.
          </Why>
        </>
      }
    >
      {accuracy ? (
        <Estimate accuracy={accuracy} levels={levels} />
      ) : (
        <Empty icon={Target} title="No estimate yet">
          {whyNone(report, status, noun)}
        </Empty>
      )}
      {audit.reserve > 0 && <SpotCheckRequest checks={audit} />}
    </Card>
  );
}

function whyNone({ audit }: Report, status: Status, noun: Noun): string {
  if (audit.reserve === 0) return `A pool under 50 ${noun.many} has none to spare for spot checks.`;
  if (audit.answered > 0 && status.embedded < status.images)
    return "It appears once the model has looked at the pool.";
  if (status.model_version === null)
    return "It needs a model, and a few answered spot checks. Both come from labeling.";
  return "It appears once the first spot checks in the queue are answered. Other labels cannot measure it.";
}

/** The higher levels of a tree, from the top. */
function Levels({ levels }: { levels: Accuracy[] }) {
  const tree = useClassTree();
  return (
    <ul className="list" aria-label="Accuracy by level">
      {levels.map((accuracy, at) => (
        <li key={at}>
          <span className="clip grow">{describeLevel(tree, at + 1)}</span>
          <strong className="numeric">{percent(accuracy.estimate)}</strong>
          <span className="soft small numeric">likely {outward(accuracy).join("–")}%</span>
        </li>
      ))}
    </ul>
  );
}

function Estimate({ accuracy, levels }: { accuracy: Accuracy; levels: Accuracy[] }) {
  const noun = useNoun();
  const isMultiLabel = useIsMultiLabel();
  const { estimate, low, high, confidence, audited, correct, skipped, baseline, baseline_class } = accuracy;
  const { groups, corrected, with_corrections, newer_images, incomplete = 0 } = accuracy;
  const [least, most] = outward(accuracy);
  const at = (fraction: number) => `${100 * fraction}%`;
  return (
    <div className="stack grow">
      <p className="estimate">
        <span className="figure">{percent(estimate, audited >= 100 ? 1 : 0)}</span>
        <span>
          between <strong>{least}%</strong> and <strong>{most}%</strong>, with {percent(confidence)}{" "}
          confidence{levels.length > 0 && ", at the deepest level"}
        </span>
      </p>
      <div aria-hidden>
        <div className="interval">
          <div className="interval-range" style={{ left: at(low), width: at(high - low) }} />
          <div className="interval-baseline" style={{ left: at(baseline) }} />
          <div className="interval-point" style={{ left: at(estimate) }} />
        </div>
        <div className="interval-scale soft">
          <span>0%</span>
          <span>50%</span>
          <span>100%</span>
        </div>
      </div>
      <ul className="legend">
        <li data-mark="point">
          The model got {count(correct)} of {plural(audited, "spot check")} right.
          {groups && groups < audited && ` They are ${plural(groups, "group")}, which widens the range.`}
          {skipped > 0 && ` ${count(skipped)} skipped count as wrong, and widen the range.`}
        </li>
        {typeof with_corrections === "number" && (
          <li data-mark="note">
            {plural(corrected, "answer was", "answers were")} corrected later. That would make it{" "}
            {percent(with_corrections)}, but only widens the range.
            <Why>
              People look again where the model disagrees, and not where it shares their mistake. Counting
              such corrections would flatter it.
            </Why>
          </li>
        )}
        {incomplete > 0 && (
          <li data-mark="note">
            {isMultiLabel
              ? `${plural(incomplete, "spot check leaves", "spot checks leave")} a class open. Such a class counts neither way.`
              : `${plural(incomplete, "answer is", "answers are")} too coarse to tell. That counts like a skip.`}
          </li>
        )}
        {newer_images > 0 && (
          <li data-mark="note">
            This leaves out the {noun.count(newer_images)} added last. They count once their own spot checks
            have caught up.
          </li>
        )}
        <li data-mark="baseline">
          Always guessing{" "}
          {baseline_class
            ? `“${isMultiLabel ? baseline_class.replaceAll("|", " + ") : baseline_class}”`
            : isMultiLabel
              ? "the most common answer"
              : "the largest class"}{" "}
          scores {percent(baseline)}.
        </li>
      </ul>
      {levels.length > 0 && <Levels levels={levels} />}
    </div>
  );
}
