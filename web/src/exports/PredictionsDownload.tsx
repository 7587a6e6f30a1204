import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { api, inProject, unwrap } from "../api/client";
import { isActive, useJob } from "../jobs/queries";
import { count, plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Meter } from "../ui/Meter";
import { ErrorNotice } from "../ui/Notice";

export function PredictionsDownload() {
  const { id } = useProject();
  const start = useMutation({
    mutationFn: () =>
      unwrap(
        api.POST("/api/v1/projects/{project_id}/export/predictions", { params: inProject(id), body: {} }),
      ),
  });
  if (start.data) return <Prepared jobId={start.data.id} />;
  if (start.error) return <ErrorNotice error={start.error} />;
  return (
    <div className="row wrap">
      <p className="grow soft">The current model's guesses, unchecked</p>
      <button className="button primary" disabled={start.isPending} onClick={() => start.mutate()}>
        Prepare the CSV
      </button>
    </div>
  );
}

function Prepared({ jobId }: { jobId: string }) {
  const noun = useNoun();
  const job = useJob(jobId);
  if (!job || isActive(job)) return <Meter fraction={job?.progress ?? 0} label="Predicting" />;
  if (job.state !== "done") return <ErrorNotice error={job.error ?? "The export was cancelled."} />;
  const result = job.result as { rows: number; not_embedded: number; unsure: number; model_version: number };
  return (
    <div className="row wrap">
      <p className="grow soft">
        {plural(result.rows, "row")} from model {result.model_version}
        {result.unsure > 0 && `; ${count(result.unsure)} marked unsure`}
        {result.not_embedded > 0 &&
          `; ${count(result.not_embedded)} are empty until the model has looked at their ${noun.many}`}
      </p>
      <a className="button primary" href={`/api/v1/jobs/${jobId}/files/predictions.csv`} download>
        <Download /> Download
      </a>
    </div>
  );
}
