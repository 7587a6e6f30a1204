import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, inProject, unwrap } from "../api/client";
import { untilFresh } from "../api/freshness";
import { LevelSelect } from "../classes/LevelSelect";
import { count, outward, percent, plural } from "../lib/format";
import { useMedium } from "../media/media";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";

export function BreakdownCard() {
  const { says, hasTables } = useMedium();
  const { id, fields } = useProject();
  const [chosen, setChosen] = useState<string>();
  const [level, setLevel] = useState<number>();
  // The first column of a table is likely to be an id.
  const by = chosen ?? (fields.includes("domain") ? "domain" : hasTables ? "" : fields[0]) ?? "";
  const { data, error } = useQuery({
    queryKey: ["accuracy", id, by, level],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/projects/{project_id}/accuracy", {
          params: { ...inProject(id), query: { by, level } },
        }),
      ),
    enabled: by !== "",
    refetchInterval: untilFresh(6000),
  });
  const choice = (
    <select
      className="input"
      aria-label="Split by"
      value={by}
      onChange={(event) => setChosen(event.target.value)}
    >
      {by === "" && <option value="">Split by</option>}
      {[...new Set([...fields, "folder"])].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
  return (
    <Card
      title={by === "domain" ? "Accuracy by domain" : "Accuracy by site"}
      about={`Whether the model does worse in some folders, or for some ${says.sites}.`}
      action={choice}
    >
      {by !== "" && <LevelSelect level={level} onChange={setLevel} />}
      <ErrorNotice error={error} />
      <ul className="list scrolls breakdown" tabIndex={data ? 0 : undefined} aria-label={`Accuracy by ${by}`}>
        {data?.items.map(({ value, images, labeled, accuracy }) => (
          <li key={value}>
            <strong className="clip grow">{value ?? `No ${by}`}</strong>
            <span className="soft small numeric">
              {count(labeled)} of {count(images)} labeled
            </span>
            <span className="part-accuracy numeric">
              {accuracy && <strong>{percent(accuracy.estimate)} </strong>}
              <span className="soft small">
                {accuracy
                  ? `likely ${outward(accuracy).join("–")}%, from ${plural(accuracy.audited, "spot check")}`
                  : "no spot checks yet"}
              </span>
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
