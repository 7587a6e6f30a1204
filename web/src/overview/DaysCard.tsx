import { useQuery } from "@tanstack/react-query";
import { api, inProject, unwrap } from "../api/client";
import { untilFresh } from "../api/freshness";
import type { Day } from "../api/types";
import { count, percent } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Why } from "../ui/Why";
import "../finish/finish.css";
import "./days.css";

const PARTS = [
  ["machine", "by_model", "by the model"],
  ["people", "by_people", "by people"],
  ["imported", "imported", "imported"],
  ["left", "waiting", "waiting"],
] as const;

/** Only for a project that goes on getting images. */
export function DaysCard() {
  const noun = useNoun();
  const { id } = useProject();
  const query = { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  const { data } = useQuery({
    queryKey: ["days", id],
    queryFn: () =>
      unwrap(api.GET("/api/v1/projects/{project_id}/days", { params: { ...inProject(id), query } })),
    refetchInterval: untilFresh(5000),
  });
  if (!data?.running) return null;
  const most = Math.max(1, ...data.items.map((day) => day.arrived));
  return (
    <Card
      title="Day by day"
      about={
        <>
          What arrived, and who has answered it.
          <Why>
            The model answers under a certificate, or in a stream. Drift is the share of a day's {noun.many}{" "}
            that are unlike those of the days before. About 10% is ordinary.
          </Why>
        </>
      }
    >
      <div className="days scrolls" tabIndex={0} role="group" aria-label="Days">
        <table className="numeric">
          <thead>
            <tr>
              <th scope="col">Day</th>
              <th scope="col">Arrived</th>
              <td className="day-bar" />
              <th scope="col">Model</th>
              <th scope="col">Waiting</th>
              <th scope="col">Drift</th>
            </tr>
          </thead>
          <tbody>
            {data.items.toReversed().map((day) => (
              <DayRow key={day.date} day={day} most={most} />
            ))}
          </tbody>
        </table>
      </div>
      <ul className="pool-legend small">
        {PARTS.filter(([, key]) => key !== "imported" || data.items.some((day) => day.imported)).map(
          ([part, , text]) => (
            <li key={part}>
              <span data-part={part} /> {text}
            </li>
          ),
        )}
      </ul>
    </Card>
  );
}

function DayRow({ day, most }: { day: Day; most: number }) {
  const { date, arrived, by_model, waiting, unlike_earlier, drifted } = day;
  return (
    <tr>
      <th scope="row">
        {new Date(`${date}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" })}
      </th>
      <td>{count(arrived)}</td>
      <td className="day-bar" title={PARTS.map(([, key, text]) => `${count(day[key])} ${text}`).join(", ")}>
        <div className="pool-bar" style={{ width: `${(100 * arrived) / most}%` }}>
          {PARTS.map(
            ([part, key]) =>
              day[key] > 0 && <span key={part} data-part={part} style={{ flexGrow: day[key] }} />,
          )}
        </div>
      </td>
      <td>{arrived ? percent(by_model / arrived) : "–"}</td>
      <td>{arrived ? count(waiting) : "–"}</td>
      <td>
        <span className={drifted ? "badge bad" : "soft"}>
          {unlike_earlier === null ? "–" : percent(unlike_earlier)}
        </span>
      </td>
    </tr>
  );
}
