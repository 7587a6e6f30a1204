import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import type { ExportContents, ExportFormat, ExportOptions } from "../api/types";
import { LevelSelect } from "../classes/LevelSelect";
import { bytes, count, plural } from "../lib/format";
import { useMedium } from "../media/media";
import { useNoun, type Noun } from "../media/nouns";
import { useIsMultiLabel, useProject, useStatus } from "../projects/queries";
import { Choice, Select } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";
import { PinExport } from "./PinExport";
import type { TableChoice } from "./useTables";

const SPLITS = ["70,15,15", "80,10,10", "60,20,20"];

type Layout = NonNullable<ExportOptions["layout"]>;

const EVERY_LAYOUT: Layout[] = ["joined", "one-hot", "pairs"];
const FITTING: Partial<Record<ExportFormat, Layout[]>> = {
  csv: EVERY_LAYOUT,
  xlsx: EVERY_LAYOUT,
  jsonl: EVERY_LAYOUT,
  parquet: EVERY_LAYOUT,
  // Its rows stay as they are.
  table: ["joined", "one-hot"],
};
const layoutsFor = (noun: Noun): Record<Layout, [name: string, hint: string]> => ({
  joined: ["In one cell", "Joined by |. Another column lists the classes that are unknown."],
  "one-hot": ["A column for each class", "1 if it applies, 0 if not, and empty if that is unknown."],
  pairs: [
    `A row for each ${noun.one} and class`,
    "Only for the classes that apply. Another column lists those that are unknown.",
  ],
});

function describe({ rows, labeled, machine_labeled, image_bytes }: ExportContents, noun: Noun): string {
  const all = image_bytes
    ? `${plural(rows, `labeled ${noun.one}`)}, about ${bytes(image_bytes)}`
    : `${plural(rows, "row")}, ${count(labeled)} with a class`;
  return machine_labeled ? `${all}; ${count(machine_labeled)} are machine labels` : all;
}

export function LabelsDownload({ format, tables }: { format: ExportFormat; tables: TableChoice[] }) {
  const [noun, medium] = [useNoun(), useMedium()];
  const { id, fields, grouping } = useProject();
  const certified = useStatus()?.machine_labeled ?? 0;
  const [withMachine, setWithMachine] = useState(true);
  const [metadata, setMetadata] = useState(
    (fields.length > 0 && !medium.hasTables) || grouping.by !== "none",
  );
  const [split, setSplit] = useState("");
  const [level, setLevel] = useState<number>();
  const [chosenLayout, setLayout] = useState<Layout>("joined");
  const fitting = useIsMultiLabel() ? FITTING[format] : undefined;
  const layout = fitting && (fitting.includes(chosenLayout) ? chosenLayout : "joined");
  const layouts = layoutsFor(noun);
  const [chosenTable, setTable] = useState<string>();
  const table = format === "table" ? (chosenTable ?? tables[0]?.id) : undefined;
  const query = { format, machine_labels: withMachine, split, level, layout, table };
  const address = new URLSearchParams({ format, machine_labels: `${withMachine}`, metadata: `${metadata}` });
  if (split) address.set("split", split);
  if (level) address.set("level", `${level}`);
  if (layout) address.set("layout", layout);
  if (table) address.set("table", table);
  const parts = (of: ExportContents) =>
    Object.entries(of.parts).map(([part, rows]) => `${count(rows)} ${part}`);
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
      {table && tables.length > 1 && (
        <Select label="Table" value={table} onChange={(event) => setTable(event.target.value)}>
          {tables.map((one) => (
            <option key={one.id} value={one.id}>
              {one.label}
            </option>
          ))}
        </Select>
      )}
      {layout && (
        <Select
          label={`${noun.A}’s classes`}
          hint={layouts[layout][1]}
          value={layout}
          onChange={(event) => setLayout(event.target.value as Layout)}
        >
          {fitting.map((value) => (
            <option key={value} value={value}>
              {layouts[value][0]}
            </option>
          ))}
        </Select>
      )}
      <LevelSelect
        label="Down to"
        hint={level ? "A deeper class is written as its ancestor at this level." : undefined}
        level={level}
        onChange={setLevel}
      />
      {certified > 0 && (
        <Choice
          label="With the certified machine labels"
          hint="Otherwise only those from people and imports."
          checked={withMachine}
          onChange={() => setWithMachine(!withMachine)}
        />
      )}
      {(!medium.hasTables || grouping.by !== "none") && (
        <Choice label={medium.says.metadata} checked={metadata} onChange={() => setMetadata(!metadata)} />
      )}
      <Select
        label="Split into train, validation and test"
        hint={
          split &&
          contents &&
          `${parts(contents).join(", ")}. Each ${noun.one} keeps its part in later exports.`
        }
        value={split}
        onChange={(event) => setSplit(event.target.value)}
      >
        <option value="">no</option>
        {SPLITS.map((shares) => (
          <option key={shares} value={shares}>
            {shares.replaceAll(",", "%, ")}%
          </option>
        ))}
      </Select>
      {error ? (
        <ErrorNotice error={error} />
      ) : (
        <>
          <div className="row wrap">
            <p className="grow soft">
              {contents
                ? describe(contents, noun)
                : split
                  ? "Looking for near-copies, to keep them together"
                  : "Counting"}
            </p>
            <a className="button primary" href={`/api/v1/projects/${id}/export?${address}`} download>
              <Download /> Download
            </a>
          </div>
          <PinExport options={{ ...query, metadata }} />
        </>
      )}
    </>
  );
}
