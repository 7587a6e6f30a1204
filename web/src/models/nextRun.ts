import type { Project, Training } from "../api/types";
import { count } from "../lib/format";

/** When automatic training starts next, or why it does not. */
export function nextRun(project: Project, { next_at_labels: next }: Training): string {
  if (!project.auto_train) return "Paused";
  if (next !== null)
    return next > project.labeled
      ? `At ${count(next)} labels; there are ${count(project.labeled)}`
      : "Due now";
  if (project.framing.tiles > 1) return "None while tiles are on";
  return project.images < 200 ? "Once the pool has 200 images" : "None: the pool is being finished";
}
