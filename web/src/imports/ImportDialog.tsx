import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { plural } from "../lib/format";
import { useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Choice, Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { ImportSummary } from "./ImportSummary";
import { type ImportOptions, labelsChanged, sendLabels } from "./requests";

const READING = [
  ["file_column", "Image column", "A title or a number"],
  ["label_column", "Label column", "A title or a number"],
  ["sheet", "Sheet", "Of a workbook"],
  ["encoding", "Encoding", "Such as shift_jis"],
] as const;

export function ImportDialog({ file, serial, onClose }: { file: File; serial: number; onClose: () => void }) {
  const { id, classes } = useProject();
  const [options, setOptions] = useState<ImportOptions>({ create_classes: classes.length === 0 });
  const preview = useQuery({
    queryKey: ["import-preview", serial, options],
    queryFn: () => sendLabels(id, file, { ...options, dry_run: true }),
    staleTime: Infinity,
    gcTime: 0,
    retry: false,
    placeholderData: keepPreviousData,
  });
  const run = useMutation({
    mutationFn: () => sendLabels(id, file, options),
    onSettled: () => labelsChanged(id),
  });
  const choice = (name: "create_classes" | "overwrite" | "machine_labels") => ({
    checked: options[name] ?? false,
    disabled: run.isPending,
    onChange: () => setOptions({ ...options, [name]: !options[name] }),
  });

  if (run.data) {
    return (
      <Dialog title={`Imported ${file.name}`} onClose={onClose}>
        <ImportSummary result={run.data} />
        <div className="row">
          <button className="button primary" onClick={onClose}>
            Done
          </button>
        </div>
      </Dialog>
    );
  }
  const changes = preview.data ? preview.data.imported + preview.data.skipped : 0;
  const hasMachineLabels = preview.data?.problems.some(({ reason }) => reason.includes("a machine label"));
  return (
    <Dialog title={`Import ${file.name}`} onClose={onClose}>
      {preview.isPending && <Loading>Reading the file</Loading>}
      {preview.data && <ImportSummary result={preview.data} />}
      <ErrorNotice error={run.error ?? preview.error} />
      <div className="choices">
        <Choice label="Add classes that the project lacks" {...choice("create_classes")} />
        <Choice
          label="Overwrite labels that differ"
          hint="Undoing the import brings them back."
          {...choice("overwrite")}
        />
        {(hasMachineLabels || options.machine_labels) && (
          <Choice
            label="Accept machine labels"
            hint="They then count as true: models learn from them and are measured on them."
            {...choice("machine_labels")}
          />
        )}
      </div>
      <details className="import-reading">
        <summary>Say how to read the file</summary>
        <Form
          onValues={(valueOf) =>
            setOptions({
              ...options,
              ...Object.fromEntries(READING.map(([name]) => [name, valueOf(name).trim()])),
            })
          }
        >
          <div className="import-fields">
            {READING.map(([name, label, placeholder]) => (
              <Field key={name} name={name} label={label} placeholder={placeholder} />
            ))}
          </div>
          <div className="row">
            <button className="button">Read again</button>
          </div>
        </Form>
      </details>
      <div className="row">
        <button className="button" onClick={onClose}>
          Cancel
        </button>
        <button
          className="button primary"
          disabled={!changes || preview.isFetching || run.isPending}
          onClick={() => run.mutate()}
        >
          {run.isPending ? "Importing" : changes ? `Import ${plural(changes, "label")}` : "Import"}
        </button>
      </div>
    </Dialog>
  );
}
