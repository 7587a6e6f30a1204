import type { Status } from "../api/types";
import { percent } from "../lib/format";
import type { Noun } from "../media/nouns";

/** How the next images are being picked, in a few words. */
export function describeOrder(
  { order, embedded, images, model_version, model_stale }: Status,
  noun: Noun,
): string {
  switch (order) {
    case "ranked":
      if (model_version === null) return `Typical ${noun.many} first`;
      return `Picked by model ${model_version}${model_stale ? ", learning" : ""}`;
    case "random":
      return "Random order";
    case "embedding":
      return `Random order while the model looks at the ${noun.many}, ${percent(embedded / (images || 1))}`;
    case "no-worker":
      return "Background work has stopped: soon in random order";
    case "no-encoder":
      return "No model could be loaded: random order";
  }
}
