import { Download } from "lucide-react";
import { useState } from "react";
import { useIsMultiLabel } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Choice } from "../ui/Field";
import { LabelsDownload } from "./LabelsDownload";
import { PredictionsDownload } from "./PredictionsDownload";
import "./exports.css";

const FORMATS = [
  ["csv", "CSV", "A row for each path"],
  ["xlsx", "Excel", "The same, with names kept as text"],
  ["folders", "Class folders", "A zip with the images, for torchvision"],
  ["imagefolder", "Hugging Face", "A zip with the images, for datasets"],
  ["jsonl", "JSON Lines", "With who answered, when and how"],
  ["label-studio", "Label Studio", "Tasks to import there"],
  ["predictions", "Predictions", "Not labels: every class's probability"],
] as const;

export function ExportButton({ primary = false }: { primary?: boolean }) {
  const [open, setOpen] = useState(false);
  const isMultiLabel = useIsMultiLabel();
  const [format, setFormat] = useState<(typeof FORMATS)[number][0]>("csv");
  return (
    <>
      <button className={primary ? "button primary" : "button"} onClick={() => setOpen(true)}>
        <Download /> {primary ? "Download the labels" : "Export"}
      </button>
      {open && (
        <Dialog title="Export" onClose={() => setOpen(false)}>
          <fieldset className="choices export-formats" aria-label="Format">
            {FORMATS.filter(([name]) => name !== "folders" || !isMultiLabel).map(([name, label, hint]) => (
              <Choice
                key={name}
                type="radio"
                name="format"
                label={label}
                hint={hint}
                checked={format === name}
                onChange={() => setFormat(name)}
              />
            ))}
          </fieldset>
          <div className="stack export-download">
            {format === "predictions" ? <PredictionsDownload /> : <LabelsDownload format={format} />}
          </div>
        </Dialog>
      )}
    </>
  );
}
