import { useMutation } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { Link } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Status } from "../api/types";
import { isActive, useJobs } from "../jobs/queries";
import { describeOrder } from "../projects/order";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Spinner } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { TryModel } from "./TryModel";

export function ModelCard({ status }: { status: Status }) {
  const { id, strategy } = useProject();
  const retrain = useMutation({
    mutationFn: () =>
      unwrap(
        api.POST("/api/v1/projects/{project_id}/train", { params: inProject(id), body: { method: "head" } }),
      ),
    onSuccess: () => refresh("jobs", id),
  });
  const started = useJobs()?.find((job) => job.id === retrain.data?.id);
  const busy = retrain.isPending || (started !== undefined && isActive(started));
  const button = (
    <button className="button" disabled={busy || status.labeled === 0} onClick={() => retrain.mutate()}>
      {busy ? <Spinner /> : <RefreshCw />} Retrain
    </button>
  );
  return (
    <Card title="Model" about="Refitted by itself as labels arrive." action={button}>
      <ErrorNotice error={retrain.error ?? started?.error} />
      <dl className="facts">
        <dt>Version</dt>
        <dd className="row">
          {status.model_version ?? "None until the first labels"}
          {started?.state === "done" && (
            <span className="badge good" role="status">
              Retrained
            </span>
          )}
          {status.model_version !== null && status.model_stale && <span className="badge">catching up</span>}
        </dd>
        <dt>Queue</dt>
        <dd>{describeOrder(status)}</dd>
        <dt>Strategy</dt>
        <dd>
          <Link to="settings">{strategy}</Link>
        </dd>
      </dl>
      {status.model_version !== null && <TryModel />}
    </Card>
  );
}
