import { useMutation, useQuery } from "@tanstack/react-query";
import { FileSpreadsheet } from "lucide-react";
import { useRef } from "react";
import { allPages, api, inProject, unwrap } from "../api/client";
import { dateTime, plural } from "../lib/format";
import { useStore } from "../lib/store";
import { useNoun } from "../media/nouns";
import { useIsMultiLabel, useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { UndoRow } from "../ui/UndoRow";
import { chosenLabelFile, LABEL_FILE_TYPES } from "./chosenFile";
import { ImportDialog } from "./ImportDialog";
import { labelsChanged } from "./requests";
import "./imports.css";

const SEVERAL = "’s classes can share a cell (rust|miner), or have a column or a row each.";

export function ImportCard() {
  const noun = useNoun();
  const { id } = useProject();
  const isMultiLabel = useIsMultiLabel();
  const input = useRef<HTMLInputElement>(null);
  const { projectId, file, serial } = useStore(chosenLabelFile);
  const imports = useQuery({
    queryKey: ["imports", id],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/projects/{project_id}/imports", { params: { ...inProject(id), query: { cursor } } }),
      ),
  });
  const undo = useMutation({
    mutationFn: (import_id: string) =>
      unwrap(api.POST("/api/v1/imports/{import_id}/undo", { params: { path: { import_id } } })),
    onSettled: () => labelsChanged(id),
  });
  return (
    <Card
      title="Labels you already have"
      about={`CSV, Excel, JSON, or the export of another labeling tool, with a preview.${isMultiLabel ? ` ${noun.A}${SEVERAL}` : ""}`}
      action={
        <button className="button" onClick={() => input.current?.click()}>
          <FileSpreadsheet /> Import labels
        </button>
      }
    >
      <input
        ref={input}
        type="file"
        aria-label="Label file"
        accept={[...LABEL_FILE_TYPES, ".zip"].join()}
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) chosenLabelFile.choose(id, target.files[0]);
          target.value = "";
        }}
      />
      {imports.data && imports.data.length > 0 && (
        <ul className="list scrolls">
          {imports.data.map((one) => (
            <UndoRow
              key={one.id}
              title={one.name}
              about={`${plural(one.imported, "label")} · ${dateTime(one.created_at)}`}
              question={`Undo the import of ${one.name}?`}
              isUndoing={undo.isPending && undo.variables === one.id}
              isUndone={one.undone_at !== null}
              onUndo={() => undo.mutate(one.id)}
            >
              This takes back its {plural(one.imported, "label")}. Labels that it replaced return, and answers
              given since stay.
            </UndoRow>
          ))}
        </ul>
      )}
      <ErrorNotice error={undo.error ?? imports.error} />
      {file && projectId === id && (
        <ImportDialog key={serial} file={file} onClose={() => chosenLabelFile.clear()} />
      )}
    </Card>
  );
}
