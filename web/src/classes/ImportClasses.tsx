import { useMutation } from "@tanstack/react-query";
import { FileSpreadsheet } from "lucide-react";
import { useRef } from "react";
import { refresh } from "../api/queryClient";
import { HowToRead } from "../imports/HowToRead";
import { sendClasses } from "../imports/requests";
import { usePreview } from "../imports/usePreview";
import { count, plural } from "../lib/format";
import { useProject } from "../projects/queries";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { NamesNotice } from "./NamesNotice";
import "../upload/upload.css";

const LISTED = 200;
const COLUMNS = [["columns", "Columns of the levels", "order, family, species"]] as const;

export function ChooseClassFile({ onChoose }: { onChoose: (file: File) => void }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" className="button" onClick={() => input.current?.click()}>
        <FileSpreadsheet /> From a file
      </button>
      <input
        ref={input}
        type="file"
        aria-label="Class file"
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) onChoose(target.files[0]);
          target.value = "";
        }}
      />
    </>
  );
}

interface Props {
  file: File;
  onAdded: () => void;
  onCancel: () => void;
}

/** Shows the classes that a list of paths or a taxonomy's table would make, and then makes them. */
export function ImportClasses({ file, onAdded, onCancel }: Props) {
  const { id } = useProject();
  const preview = usePreview((tried) => sendClasses(id, file, tried), {});
  const { options, setOptions } = preview;
  const run = useMutation({
    mutationFn: async () => {
      await sendClasses(id, file, options);
      await refresh("project", id);
    },
    onSuccess: onAdded,
  });
  const { added = [], moved = [], unchanged = 0, notes = [] } = preview.data ?? {};
  const changes = [...added, ...moved];
  return (
    <div className="stack">
      <strong className="breaks">{file.name}</strong>
      {preview.isPending && <Loading>Reading the file</Loading>}
      <ErrorNotice error={run.error} />
      <NamesNotice error={preview.error} onInsist={() => setOptions({ ...options, verbatim: true })} />
      {preview.questions}
      {preview.data && (
        <div className="stack tight">
          <p className="row wrap import-counts">
            <span className={added.length > 0 ? "badge good" : "badge"}>{count(added.length)} new</span>
            {moved.length > 0 && <span className="badge">{count(moved.length)} to move under a parent</span>}
            {unchanged > 0 && <span className="badge">{count(unchanged)} known already</span>}
          </p>
          {changes.length > 0 && (
            <ul className="refused-files small" aria-label="Classes in the file" tabIndex={0}>
              {changes.slice(0, LISTED).map(({ name, parent }) => (
                <li key={name}>
                  <strong>{name}</strong> {parent && <span className="soft">under {parent}</span>}
                </li>
              ))}
              {changes.length > LISTED && <li className="soft">and {count(changes.length - LISTED)} more</li>}
            </ul>
          )}
          {notes.length > 0 && <p className="soft small">{notes.join(" ")}</p>}
        </div>
      )}
      <HowToRead columns={COLUMNS} options={options} setOptions={setOptions} />
      <div className="row">
        <button className="button" onClick={onCancel}>
          Cancel
        </button>
        <button
          className="button primary"
          disabled={changes.length === 0 || preview.isFetching || run.isPending}
          onClick={() => run.mutate()}
        >
          {changes.length > 0 ? `Import ${plural(changes.length, "class", "classes")}` : "Import"}
        </button>
      </div>
    </div>
  );
}
