import { useMutation } from "@tanstack/react-query";
import type { components } from "../api/schema";
import { RowsLeftOut } from "../imports/ImportSummary";
import { sendFields } from "../imports/requests";
import { usePreview } from "../imports/usePreview";
import { count, plural } from "../lib/format";
import { useMedium } from "../media/media";
import { useNoun, type Noun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Choice } from "../ui/Field";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { fieldsChanged } from "./FieldImports";

type Schemas = components["schemas"];

function describe(
  { is_new, images, replaced, distinct, examples }: Schemas["TableColumn"],
  noun: Noun,
): string {
  const values =
    examples.join(", ") +
    (distinct > examples.length ? ` and ${count(distinct - examples.length)} more` : "");
  const facts = [
    is_new && "New",
    noun.count(images),
    replaced > 0 && `replaces ${plural(replaced, "value")}`,
    values,
  ];
  return facts.filter(Boolean).join(" · ");
}

interface Props {
  file: File;
  onImported: (result: Schemas["SidecarResult"]) => void;
  onClose: () => void;
}

/** What a table would do, before any of it goes in. */
export function FieldsDialog({ file, onImported, onClose }: Props) {
  const [noun, { says }] = [useNoun(), useMedium()];
  const { id } = useProject();
  const preview = usePreview((tried) => sendFields(id, file, tried), {});
  const { data, options, setOptions } = preview;
  const run = useMutation({
    mutationFn: () => sendFields(id, file, options),
    onSuccess: onImported,
    onSettled: () => fieldsChanged(id),
  });
  const leftOut = Array.isArray(options.leave_out) ? options.leave_out : [];
  const toggle = (name: string) =>
    setOptions({
      ...options,
      leave_out: leftOut.includes(name) ? leftOut.filter((other) => other !== name) : [...leftOut, name],
    });
  return (
    <Dialog title={`Import ${file.name}`} onClose={onClose}>
      {preview.isPending && <Loading>Reading the file</Loading>}
      <ErrorNotice error={run.error ?? preview.error} />
      {preview.questions}
      {data && (
        <>
          <fieldset className="choices breaks" disabled={run.isPending}>
            <legend>Fields to import</legend>
            {data.columns.map((column) => (
              <Choice
                key={column.name}
                label={column.name}
                hint={leftOut.includes(column.name) ? "Left out" : describe(column, noun)}
                checked={!leftOut.includes(column.name)}
                onChange={() => toggle(column.name)}
              />
            ))}
          </fieldset>
          {data.problem_count > 0 && <h3>{plural(data.problem_count, "row")} will be left out</h3>}
          <RowsLeftOut result={data} />
          <p className="soft small">{data.notes.join(" ")}</p>
        </>
      )}
      {("ignore_folders" in options || data?.remedies.includes("ignore_folders")) && (
        <Choice
          label="Ignore folders"
          hint={says.movedFolders}
          checked={options.ignore_folders === true}
          onChange={({ target }) => setOptions({ ...options, ignore_folders: target.checked })}
        />
      )}
      <div className="row">
        <button className="button" onClick={onClose}>
          Cancel
        </button>
        <button
          className="button primary"
          disabled={!data?.images || preview.isFetching || run.isPending}
          onClick={() => run.mutate()}
        >
          {run.isPending ? "Importing" : data?.images ? `Import for ${noun.count(data.images)}` : "Import"}
        </button>
      </div>
    </Dialog>
  );
}
