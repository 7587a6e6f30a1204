import { Pause, Play } from "lucide-react";
import type { Training } from "../api/types";
import { count, duration, plural } from "../lib/format";
import { useProjectChanges } from "../settings/useProjectChanges";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { Minutes } from "./Minutes";

export function AutomaticCard({ training }: { training: Training }) {
  const { project, change, error } = useProjectChanges();
  const { automatic_runs: runs, automatic_seconds: seconds, next_at_labels: next } = training;
  const isOn = project.auto_train;
  function nextRun(): string {
    if (!isOn) return "Paused";
    if (next === null)
      return project.images < 200 ? "Once the pool has 200 images" : "None: the pool is being finished";
    return next > project.labeled
      ? `At ${count(next)} labels; there are ${count(project.labeled)}`
      : "Due now";
  }
  return (
    <Card
      title="Automatic training"
      about="Each time the labels have doubled, on spare processor time."
      action={
        <button className="button" onClick={() => change({ auto_train: !isOn })}>
          {isOn ? <Pause /> : <Play />} {isOn ? "Pause" : "Resume"}
        </button>
      }
    >
      <dl className="facts">
        <dt>Next run</dt>
        <dd>{nextRun()}</dd>
        <dt>Cost so far</dt>
        <dd>{runs ? `${duration(seconds)} in ${plural(runs, "run")}` : "Nothing"}</dd>
      </dl>
      <Minutes
        label="Time for each run"
        minutes={project.auto_train_minutes}
        onChange={(minutes) => change({ auto_train_minutes: minutes })}
      />
      <ErrorNotice error={error} />
    </Card>
  );
}
