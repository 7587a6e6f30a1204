import { useEffect } from "react";
import { Link } from "react-router";
import { refresh } from "../api/queryClient";
import type { Status } from "../api/types";
import { useNoun } from "../media/nouns";
import { nextRun } from "../models/nextRun";
import { isUndecided, useModels, useTraining } from "../models/queries";
import { describeOrder } from "../projects/order";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Notice } from "../ui/Notice";
import { Why } from "../ui/Why";
import { TryModel } from "./TryModel";

export function ModelCard({ status }: { status: Status }) {
  const noun = useNoun();
  const [project, training] = [useProject(), useTraining()];
  const { id, strategy, method } = project;
  const candidate = useModels()?.find(isUndecided);
  const version = status.model_version;
  // A new version may come from another method.
  useEffect(() => void refresh("project", id), [id, version]);
  return (
    <Card
      title="Model"
      about="It learns by itself as labels arrive."
      action={
        <Link className="button" to="models">
          Train or export
        </Link>
      }
    >
      <dl className="facts">
        <dt>In use</dt>
        <dd>
          {version === null ? "None until the first labels" : `Model ${version}`}{" "}
          {version !== null && status.model_stale && <span className="badge">catching up</span>}
          {version !== null && (
            <Why>Each time it learns from new labels, it gets a new number. Its method is “{method}”.</Why>
          )}
        </dd>
        <dt>Next {noun.many}</dt>
        <dd>
          {describeOrder(status, noun)}
          <Why>
            The strategy that picks them is “{strategy}”. <Link to="settings">Settings</Link> has others.
          </Why>
        </dd>
        <dt>Next training</dt>
        <dd>{training && nextRun(project, training)}</dd>
      </dl>
      {candidate && (
        <Notice>
          It is not yet clear whether model {candidate.number} is better. More labels will tell, or{" "}
          <Link to="models">choose yourself</Link>.
        </Notice>
      )}
      {version !== null && <TryModel />}
    </Card>
  );
}
