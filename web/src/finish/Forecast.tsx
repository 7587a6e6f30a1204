import type { components } from "../api/schema";
import { count, plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { Notice } from "../ui/Notice";
import { Why } from "../ui/Why";

type Prospect = components["schemas"]["Prospect"];

/** However good the model becomes. */
export function savesNothing({ fewest_decisions, open_images }: Prospect): boolean {
  return fewest_decisions >= open_images;
}

export function Forecast({ prospect }: { prospect: Prospect }) {
  const noun = useNoun();
  const { forecast, taught, stale, fewest_decisions, open_images } = prospect;
  if (savesNothing(prospect)) {
    return (
      <Notice>
        Labeling everything is cheaper. With only {noun.count(open_images)} left, even a perfect model would
        save you next to nothing, unless you allow more wrong labels.
      </Notice>
    );
  }
  if (forecast && taught) {
    return (
      <div className="forecast" role="status">
        <p className="figure">About {plural(forecast.decisions, "decision")}</p>
        <p>
          That is how many of the {noun.count(open_images)} people would answer. The model would label the
          other {count(open_images - forecast.decisions)}.
          <Why>
            The forecast goes by the model's own doubts, and supposes that it learns no more. About{" "}
            {count(forecast.audits)} of the decisions are random spot checks, and the others are {noun.many}{" "}
            that it doubts. A model that does worse costs more decisions, but the certificate cannot fail.
          </Why>
        </p>
      </div>
    );
  }
  return (
    <div className="forecast" role="status">
      <p className="figure">
        {count(fewest_decisions)} to {plural(open_images, "decision")}
      </p>
      <p>
        That is how many of the {noun.count(open_images)} people would answer.{" "}
        {!taught
          ? "The model has too few labels for a closer forecast. You can start now: your first answers teach it."
          : stale
            ? "A closer forecast is on its way."
            : "Today's model would save you nothing, but it learns from every answer."}
      </p>
    </div>
  );
}
