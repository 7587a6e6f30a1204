import { useEffect } from "react";
import { Link } from "react-router";
import { refresh } from "../api/queryClient";
import type { Status } from "../api/types";
import { describeOrder } from "../projects/order";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Retrain } from "./Retrain";
import { TryModel } from "./TryModel";

export function ModelCard({ status }: { status: Status }) {
  const { id, strategy, method } = useProject();
  const version = status.model_version;
  // A new version may come from another method.
  useEffect(() => void refresh("project", id), [id, version]);
  return (
    <Card title="Model" about="Refitted by itself as labels arrive.">
      <dl className="facts">
        <dt>In use</dt>
        <dd className="row">
          {version === null ? "None until the first labels" : `Model ${version}, ${method}`}
          {version !== null && status.model_stale && <span className="badge">catching up</span>}
        </dd>
        <dt>Queue</dt>
        <dd>{describeOrder(status)}</dd>
        <dt>Strategy</dt>
        <dd>
          <Link to="settings">{strategy}</Link>
        </dd>
      </dl>
      <Retrain hasLabels={status.labeled > 0} />
      {version !== null && <TryModel />}
    </Card>
  );
}
