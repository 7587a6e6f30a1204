import type { Status } from "../api/types";
import { useJobs } from "../jobs/queries";
import { count, duration, percent } from "../lib/format";
import { Meter } from "../ui/Meter";

export function Totals({ status }: { status: Status }) {
  const { images, embedded, done, none_of_these, skipped, partial } = status;
  const secondsLeft = useJobs()?.find((job) => job.kind === "embed" && job.state === "running")?.seconds_left;
  const embeddedShare = percent(embedded / images);
  return (
    <dl className="card totals">
      <Total name="Done" value={done} note={`of ${count(images)} in the pool`} fraction={done / images} />
      <Total
        name="Seen by the model"
        value={embedded}
        note={
          secondsLeft
            ? `${embeddedShare}, about ${duration(secondsLeft)} left`
            : `${embeddedShare} of the pool`
        }
        fraction={embedded / images}
      />
      <Total name="None of these" value={none_of_these} note="done, and fit no class" />
      <Total
        name="Left"
        value={images - done}
        note={`${count(skipped)} of them skipped${partial > 0 ? `, ${count(partial)} partly answered` : ""}`}
      />
    </dl>
  );
}

function Total({
  name,
  value,
  note,
  fraction,
}: {
  name: string;
  value: number;
  note: string;
  fraction?: number;
}) {
  return (
    <div>
      <dt className="soft small">{name}</dt>
      <dd className="stack tight">
        <span className="figure">{count(value)}</span>
        <span className="soft small">{note}</span>
        {fraction !== undefined && <Meter fraction={fraction} label={name} />}
      </dd>
    </div>
  );
}
