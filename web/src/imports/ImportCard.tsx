import { useMutation, useQuery } from "@tanstack/react-query";
import { FileSpreadsheet } from "lucide-react";
import { useRef } from "react";
import { allPages, api, inProject, unwrap } from "../api/client";
import type { LabelImport } from "../api/types";
import { dateTime, plural } from "../lib/format";
import { useStore } from "../lib/store";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ConfirmButton } from "../ui/ConfirmButton";
import { Spinner } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { chosenLabelFile, LABEL_FILE_TYPES } from "./chosenFile";
import { ImportDialog } from "./ImportDialog";
import { labelsChanged } from "./requests";
import "./imports.css";

export function ImportCard() {
  const { id } = useProject();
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
  const end = ({ id: importId, name, imported, undone_at }: LabelImport) => {
    if (undone_at) return <span className="badge">undone</span>;
    if (undo.isPending && undo.variables === importId) return <Spinner />;
    return (
      <ConfirmButton
        verb="Undo"
        question={`Undo the import of ${name}?`}
        onConfirm={() => undo.mutate(importId)}
      >
        This takes back its {plural(imported, "label")}. Labels that it replaced return, and answers given
        since stay.
      </ConfirmButton>
    );
  };
  return (
    <Card
      title="Labels you already have"
      about="CSV, Excel, JSON Lines or a Label Studio export, with a preview."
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
        accept={LABEL_FILE_TYPES.join()}
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) chosenLabelFile.choose(id, target.files[0]);
          target.value = "";
        }}
      />
      {imports.data && imports.data.length > 0 && (
        <ul className="list scrolls">
          {imports.data.map((one) => (
            <li key={one.id}>
              <div className="grow">
                <h3 className="clip">{one.name}</h3>
                <p className="soft small">
                  {plural(one.imported, "label")} · {dateTime(one.created_at)}
                </p>
              </div>
              {end(one)}
            </li>
          ))}
        </ul>
      )}
      <ErrorNotice error={undo.error ?? imports.error} />
      {file && projectId === id && (
        <ImportDialog key={serial} file={file} serial={serial} onClose={() => chosenLabelFile.clear()} />
      )}
    </Card>
  );
}
