import { useQuery } from "@tanstack/react-query";

import { api, inProject, unwrap } from "../api/client";
import { count } from "../lib/format";
import { useProject } from "../projects/queries";
import type { ChangeFilters, Filters } from "./filters";

const DATES = { captured_from: "Taken from", captured_until: "until" };

export function MetadataFilters({ filters, change }: { filters: Filters; change: ChangeFilters }) {
  const { id, fields: names } = useProject();
  const fields = useQuery({
    queryKey: ["fields", id, names],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/fields", { params: inProject(id) })),
  }).data?.items.filter(({ values }) => values.length > 0);
  const chosen = filters.field?.[0] ?? "";
  return (
    <>
      {fields?.length ? (
        <select
          className="input"
          aria-label="Field"
          data-set={chosen !== ""}
          value={chosen}
          onChange={(event) => change({ field: event.target.value })}
        >
          <option value="">Field</option>
          {fields.map(({ name, values }) => (
            <optgroup key={name} label={name}>
              {values.map(({ value, images }) => (
                <option key={value} value={`${name}=${value}`}>
                  {value} ({count(images)})
                </option>
              ))}
            </optgroup>
          ))}
        </select>
      ) : null}
      {Object.entries(DATES).map(([name, label]) => (
        <label key={name} className="row small soft date-filter">
          {label}
          <input
            className="input"
            type="date"
            data-set={name in filters}
            value={filters[name as keyof typeof DATES] ?? ""}
            onChange={(event) => change({ [name]: event.target.value })}
          />
        </label>
      ))}
    </>
  );
}
