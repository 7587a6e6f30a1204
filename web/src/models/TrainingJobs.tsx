import type { Job, Model } from "../api/types";
import { JobRow } from "../jobs/JobRow";
import { isActive, useJobs } from "../jobs/queries";
import { Card } from "../ui/Card";
import { Losses } from "./Losses";

/** What is training or being put in use, or else the last such job if it did not end well. */
export function TrainingJobs() {
  const jobs = useJobs()?.filter(({ kind }) => kind === "train" || kind === "promote") ?? [];
  const shown = jobs.filter((job, index) => isActive(job) || (index === 0 && job.state !== "done")).reverse();
  if (shown.length === 0) return null;
  return (
    <Card title="Training">
      <ul className="stack">
        {shown.map((job) => (
          <JobRow key={job.id} job={job}>
            {isActive(job) && <Losses points={lossesOf(job)} />}
          </JobRow>
        ))}
      </ul>
    </Card>
  );
}

function lossesOf({ result }: Job): Model["losses"] {
  return (result?.losses as Model["losses"] | undefined) ?? [];
}
