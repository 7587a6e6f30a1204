import type { PoolImage } from "../api/types";
import { percent } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useClassTree } from "../projects/queries";
import { MachineBadge } from "../ui/MachineBadge";
import { abstention } from "../ui/outcomes";

const WITHOUT_CLASS = { none: "None of these", skipped: "Skipped", removed: "Removed" };

export function Caption({ image }: { image: PoolImage }) {
  const noun = useNoun();
  const { source, prediction, outcome, class_ids, predicted_class_ids, unknown_class_ids } = image;
  const tree = useClassTree();
  const label = (class_ids.length > 1 && tree.caption(class_ids)) || image.label;
  if (source === "model") return <MachineBadge>{label ?? WITHOUT_CLASS.none}</MachineBadge>;
  if (source === "person" || source === "import" || source === "partial") {
    const isPartial = source === "partial";
    return (
      <span
        className={isPartial ? "badge" : "badge good"}
        title={
          unknown_class_ids.length > 0
            ? `${label ?? "No class yet"}. Some classes are unknown.`
            : class_ids.length > 1
              ? (label ?? "")
              : undefined
        }
      >
        <span className="clip">{isPartial ? (label ? `${label} + ?` : "Partly answered") : label}</span>
      </span>
    );
  }
  if (source !== "open") return <span className="badge">{WITHOUT_CLASS[source]}</span>;
  if (!prediction) return <span className="soft">Unlabeled</span>;
  const instead = abstention(outcome);
  if (instead) {
    return (
      <span className="soft clip" title={instead.why(noun)}>
        {outcome === "none" ? `${instead.name}?` : instead.name}
      </span>
    );
  }
  if (predicted_class_ids) {
    return <span className="soft clip">{tree.caption(predicted_class_ids) || WITHOUT_CLASS.none}?</span>;
  }
  return (
    <>
      <span className="soft clip">{prediction.name}?</span>
      <span className="soft numeric">{percent(prediction.confidence)}</span>
    </>
  );
}
