import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import type { ExportContents, ExportFormat } from "../api/types";
import { bytes, count, plural } from "../lib/format";
import { useProject, useStatus } from "../projects/queries";
import { Choice } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";

function describe({ rows, labeled, machine_labeled, image_bytes }: ExportContents): string {
  const all = image_bytes
    ? `${plural(rows, "labeled image")}, about ${bytes(image_bytes)}`
    : `${plural(rows, "row")}, ${count(labeled)} with a class`;
  return machine_labeled ? `${all}; ${count(machine_labeled)} are machine labels` : all;
}

export function LabelsDownload({ format }: { format: ExportFormat }) {
  const { id, fields, grouping } = useProject();
  const certified = useStatus()?.machine_labeled ?? 0;
  const [withMachine, setWithMachine] = useState(true);
  const [metadata, setMetadata] = useState(fields.length > 0 || grouping.by !== "none");
  const query = { format, machine_labels: withMachine };
  // A browser says only "failed" of a download, so the cause is asked for first.
  const { data: contents, error } = useQuery({
    queryKey: ["export-contents", id, query],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/projects/{project_id}/export/contents", { params: { ...inProject(id), query } }),
      ),
    gcTime: 0,
  });
  return (
    <>
      {certified > 0 && (
        <Choice
          label="With the certified machine labels"
          hint="Otherwise only those from people and imports."
          checked={withMachine}
          onChange={() => setWithMachine(!withMachine)}
        />
      )}
      <Choice
        label="With capture times, groups and fields"
        checked={metadata}
        onChange={() => setMetadata(!metadata)}
      />
      {error ? (
        <ErrorNotice error={error} />
      ) : (
        <div className="row wrap">
          <p className="grow soft">{contents ? describe(contents) : "Counting"}</p>
          <a
            className="button primary"
            href={`/api/v1/projects/${id}/export?format=${format}&machine_labels=${withMachine}&metadata=${metadata}`}
            download
          >
            <Download /> Download
          </a>
        </div>
      )}
    </>
  );
}
