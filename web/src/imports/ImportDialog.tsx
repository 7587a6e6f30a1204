import { useMutation } from "@tanstack/react-query";
import { plural } from "../lib/format";
import { useMedium } from "../media/media";
import type { Sentences } from "../media/medium";
import { useNoun, type Noun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Choice } from "../ui/Field";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { HowToRead } from "./HowToRead";
import { ImportSummary } from "./ImportSummary";
import { labelsChanged, sendLabels } from "./requests";
import { usePreview } from "./usePreview";

const columnsFor = (noun: Noun) =>
  [
    ["file_column", `${noun.One} column`, "A title or a number"],
    ["label_column", "Label column", "A title or a number"],
  ] as const;

/** Each is offered once it would settle a row's problem. */
const remediesFor = (noun: Noun, says: Sentences) =>
  [
    [
      "machine_labels",
      "Accept machine labels",
      "They then count as true: models learn from them and are measured on them.",
    ],
    ["ignore_folders", "Ignore folders", says.movedFolders],
    ["verbatim", "Take names verbatim", "A cell that lists several names then is one class."],
    [
      "complete",
      "The file lists every class that applies",
      "Otherwise a class that it never names stays unknown.",
    ],
    [
      "empty_is_none",
      "An empty label means that no class applies",
      `Otherwise such ${noun.a} stays unlabeled.`,
    ],
  ] as const;

export function ImportDialog({ file, onClose }: { file: File; onClose: () => void }) {
  const [noun, { says }] = [useNoun(), useMedium()];
  const { id, classes } = useProject();
  const preview = usePreview((tried) => sendLabels(id, file, tried), {
    create_classes: classes.length === 0,
  });
  const { options, setOptions } = preview;
  const run = useMutation({
    mutationFn: () => sendLabels(id, file, options),
    onSettled: () => labelsChanged(id),
  });
  const choice = (name: string) => ({
    checked: options[name] === true,
    disabled: run.isPending,
    // Unticked is the default, which for `complete` is not the same as false.
    onChange: () => setOptions({ ...options, [name]: options[name] ? "" : true }),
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
  return (
    <Dialog title={`Import ${file.name}`} onClose={onClose}>
      {preview.isPending && <Loading>Reading the file</Loading>}
      <ErrorNotice error={run.error ?? preview.error} />
      {preview.questions}
      {preview.data && <ImportSummary result={preview.data} />}
      <div className="choices">
        <Choice label="Add classes that the project lacks" {...choice("create_classes")} />
        <Choice
          label="Overwrite labels that differ"
          hint="Undoing the import brings them back."
          {...choice("overwrite")}
        />
        {remediesFor(noun, says)
          .filter(([name]) => name in options || preview.data?.remedies.includes(name))
          .map(([name, label, hint]) => (
            <Choice key={name} label={label} hint={hint} {...choice(name)} />
          ))}
      </div>
      <HowToRead columns={columnsFor(noun)} options={options} setOptions={setOptions} />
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
