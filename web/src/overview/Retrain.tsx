import { useMutation } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Job, Method, TrainRequest } from "../api/types";
import { isActive, useJobs } from "../jobs/queries";
import { useProject } from "../projects/queries";
import { Spinner } from "../ui/Loading";
import { ErrorNotice, Notice } from "../ui/Notice";

/** A method that the API gains fails the type check until it is described here. */
const METHODS: Record<Method, string> = {
  head: "Fits a small classifier on the labeled images.",
  "label-propagation": "Spreads the labels to similar images, and learns from those too.",
};

interface Outcome {
  model_version: number;
  promoted: boolean;
  reason: string;
}

function outcomeOf(job: Job | undefined): Outcome | undefined {
  return job?.state === "done" ? (job.result as unknown as Outcome) : undefined;
}

export function Retrain({ hasLabels }: { hasLabels: boolean }) {
  const project = useProject();
  const [method, setMethod] = useState(project.method as Method);
  const train = useMutation({
    mutationFn: (body: TrainRequest) =>
      unwrap(api.POST("/api/v1/projects/{project_id}/train", { params: inProject(project.id), body })),
    onSuccess: () => refresh("jobs", project.id),
  });
  const job = useJobs()?.find(({ id }) => id === train.data?.id);
  const busy = train.isPending || (job !== undefined && isActive(job));
  const outcome = outcomeOf(job);
  return (
    <div className="stack tight">
      <div className="row">
        <select
          className="input grow"
          aria-label="Training method"
          value={method}
          onChange={(event) => setMethod(event.target.value as Method)}
        >
          {Object.keys(METHODS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <button className="button" disabled={busy || !hasLabels} onClick={() => train.mutate({ method })}>
          {busy ? <Spinner /> : <RefreshCw />} Retrain
        </button>
      </div>
      <p className="soft small">{METHODS[method]}</p>
      <ErrorNotice error={train.error ?? job?.error} />
      {outcome?.promoted && <Notice>Retrained. Model {outcome.model_version} is in use.</Notice>}
      {outcome && !outcome.promoted && (
        <Notice>
          <div className="stack tight">
            <p>Retrained, but the current model stays. {outcome.reason}</p>
            <div>
              <button
                className="button"
                onClick={() => train.mutate({ ...train.variables, promote: "always" })}
              >
                Use it anyway
              </button>
            </div>
          </div>
        </Notice>
      )}
    </div>
  );
}
