import { useMutation } from "@tanstack/react-query";
import { Table } from "lucide-react";
import { useRef, useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import { plural } from "../lib/format";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ConfirmButton } from "../ui/ConfirmButton";
import { Spinner } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { FieldImports, fieldsChanged } from "./FieldImports";
import { FieldsDialog } from "./FieldsDialog";

export function FieldsCard() {
  const [noun, { says }] = [useNoun(), useMedium()];
  const { id, fields } = useProject();
  const input = useRef<HTMLInputElement>(null);
  const [file, setFile] = useState<File>();
  const [outcome, setOutcome] = useState<string>();
  const remove = useMutation({
    mutationFn: (name: string) =>
      unwrap(
        api.POST("/api/v1/projects/{project_id}/fields/delete", { params: inProject(id), body: { name } }),
      ),
    onMutate: () => setOutcome(undefined),
    onSettled: () => fieldsChanged(id),
  });
  const action = (
    <button className="button" onClick={() => input.current?.click()}>
      <Table /> Import a table
    </button>
  );
  return (
    <Card title="Fields" about={`${says.fields} The model never sees them.`} action={action}>
      <input
        ref={input}
        type="file"
        aria-label="Table of fields"
        hidden
        onChange={({ target }) => {
          setFile(target.files?.[0]);
          target.value = "";
        }}
      />
      {outcome && <p role="status">{outcome}</p>}
      <ErrorNotice error={remove.error} />
      {fields.length > 0 && (
        <ul className="list" aria-label="Fields in use">
          {fields.map((name) => (
            <li key={name}>
              <strong className="grow breaks">{name}</strong>
              {remove.isPending && remove.variables === name ? (
                <Spinner />
              ) : (
                <ConfirmButton
                  verb="Delete"
                  question={`Delete the field “${name}”?`}
                  onConfirm={() => remove.mutate(name)}
                >
                  It goes from every {noun.one}, and from filters and exports. You can undo this here.
                </ConfirmButton>
              )}
            </li>
          ))}
        </ul>
      )}
      <FieldImports onUndo={() => setOutcome(undefined)} />
      {file && (
        <FieldsDialog
          file={file}
          onImported={({ images, fields: names, problem_count: left }) => {
            const rest = left > 0 ? ` Left out: ${plural(left, "row")}.` : "";
            setOutcome(`${noun.count(images)} got ${names.join(", ")}.${rest}`);
            setFile(undefined);
          }}
          onClose={() => setFile(undefined)}
        />
      )}
    </Card>
  );
}
