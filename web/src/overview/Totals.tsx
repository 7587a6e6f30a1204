import type { Status } from "../api/types";
import { useJobs } from "../jobs/queries";
import { count, duration, percent } from "../lib/format";
import { Meter } from "../ui/Meter";

export function Totals({ status }: { status: Status }) {
  const { images, embedded, labeled, none_of_these, skipped, remaining } = status;
  const secondsLeft = useJobs()?.find((job) => job.kind === "embed" && job.state === "running")?.seconds_left;
  const embeddedShare = percent(embedded / images);
  return (
    <dl className="card totals">
      <Total
        name="Labeled"
        value={labeled}
        note={`of ${count(images)} in the pool`}
        fraction={labeled / images}
      />
      <Total
        name="Embedded"
        value={embedded}
        note={
          secondsLeft
            ? `${embeddedShare}, about ${duration(secondsLeft)} left`
            : `${embeddedShare} of the pool`
        }
        fraction={embedded / images}
      />
      <Total name="None of these" value={none_of_these} note="fit no class" />
      <Total name="Unanswered" value={remaining + skipped} note={`${count(skipped)} of them skipped`} />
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
