import { Download } from "lucide-react";
import { useState } from "react";
import type { ExportFormat } from "../api/types";
import { useMedium } from "../media/media";
import { useIsMultiLabel } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Choice } from "../ui/Field";
import { Loading } from "../ui/Loading";
import { LabelsDownload } from "./LabelsDownload";
import { PredictionsDownload } from "./PredictionsDownload";
import { useTables } from "./useTables";
import "./exports.css";

const PREDICTIONS = ["predictions", "Predictions", "Not labels: every class's probability"] as const;

export function ExportButton({ primary = false }: { primary?: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button className={primary ? "button primary" : "button"} onClick={() => setOpen(true)}>
        <Download /> {primary ? "Download the labels" : "Export"}
      </button>
      {open && (
        <Dialog title="Export" onClose={() => setOpen(false)}>
          <Formats />
        </Dialog>
      )}
    </>
  );
}

function Formats() {
  const [medium, isMultiLabel, tables] = [useMedium(), useIsMultiLabel(), useTables()];
  const [chosen, setChosen] = useState<ExportFormat | "predictions">();
  if (!tables) return <Loading />;
  const offered = medium.exportFormats.filter(
    ([name]) => (name !== "folders" || !isMultiLabel) && (name !== "table" || tables.length > 0),
  );
  const format = chosen ?? offered[0]?.[0] ?? "csv";
  return (
    <>
      <fieldset className="choices export-formats" aria-label="Format">
        {[...offered, PREDICTIONS].map(([name, label, hint]) => (
          <Choice
            key={name}
            type="radio"
            name="format"
            label={label}
            hint={hint}
            checked={format === name}
            onChange={() => setChosen(name)}
          />
        ))}
      </fieldset>
      <div className="stack export-download">
        {format === "predictions" ? (
          <PredictionsDownload />
        ) : (
          <LabelsDownload format={format} tables={tables} />
        )}
      </div>
    </>
  );
}
