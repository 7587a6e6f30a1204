import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { components } from "../../../api/schema";
import { HowToRead } from "../../../imports/HowToRead";
import { previewTable, sendTable } from "../../../imports/requests";
import { usePreview } from "../../../imports/usePreview";
import { plural } from "../../../lib/format";
import { Dialog } from "../../../ui/Dialog";
import { Select } from "../../../ui/Field";
import { Loading, Spinner } from "../../../ui/Loading";
import { ErrorNotice } from "../../../ui/Notice";
import { uploaderOf } from "../../../upload/uploaders";
import type { ChosenTable } from "./chosenTables";

type Column = components["schemas"]["PreviewColumn"];
type Role = "text_column" | "label_column" | "name_column";

interface Props {
  table: ChosenTable;
  /** How many more tables wait. */
  following: number;
  onDone: () => void;
  onClose: () => void;
}

/** Shows a table's first rows, and asks what its columns are. */
export function TableDialog({ table: { projectId, picked, domain }, following, onDone, onClose }: Props) {
  const preview = usePreview((tried) => previewTable(projectId, picked.file, tried), {});
  const { data, options, setOptions } = preview;
  const [chosen, setChosen] = useState<Partial<Record<Role, string>>>({});
  const columns = data?.columns ?? [];
  // A choice made for one sheet may not fit another.
  const fitting = (role: Role) =>
    chosen[role] === "" || columns.some(({ value }) => value === chosen[role]) ? chosen[role] : undefined;
  const text = fitting("text_column") ?? data?.text_column ?? "";
  const unlessText = (value: string | null | undefined) => (value && value !== text ? value : "");
  const roles = {
    text_column: text,
    label_column: unlessText(fitting("label_column")),
    name_column: unlessText(fitting("name_column") ?? data?.name_column),
  };
  const add = useMutation({
    mutationFn: async () => {
      const given = { ...options, ...roles, name_column: roles.name_column || "none", domain };
      uploaderOf(projectId).follow(picked.path, (await sendTable(projectId, picked.file, given)).id);
    },
    onSuccess: onDone,
  });

  const select = (role: Role, label: string, without: string) => (
    <Select
      label={label}
      value={roles[role]}
      onChange={(event) => setChosen({ ...chosen, [role]: event.target.value })}
    >
      <option value="">{without}</option>
      {columns
        .filter(({ value }) => role === "text_column" || value !== text)
        .map(({ value, title }) => (
          <option key={value} value={value}>
            {title}
          </option>
        ))}
    </Select>
  );
  return (
    <Dialog title={`Add ${picked.file.name}`} onClose={onClose} holdsText>
      {preview.isPending && <Loading>Reading the file</Loading>}
      <ErrorNotice error={add.error ?? preview.error} />
      {preview.questions}
      {data && (
        <>
          <FirstRows columns={columns} textColumn={text} />
          <div className="column-roles">
            {select("text_column", "Texts", "Choose a column")}
            {select("label_column", "Labels", "None")}
            {select("name_column", "Names", "Row numbers")}
          </div>
          <p className="soft small">
            Other columns become fields, which the model never sees.
            {roles.label_column && " Rows with an empty label stay unlabeled."}
          </p>
        </>
      )}
      <HowToRead columns={[]} options={options} setOptions={setOptions} />
      <div className="row wrap">
        <button className="button" onClick={onDone}>
          {following > 0 ? "Leave it out" : "Cancel"}
        </button>
        <button
          className="button primary"
          disabled={!text || preview.isFetching || add.isPending}
          onClick={() => add.mutate()}
        >
          {add.isPending && <Spinner />} {roles.label_column ? "Add the texts and labels" : "Add the texts"}
        </button>
        {following > 0 && <span className="soft small">Then {plural(following, "more table")}</span>}
      </div>
    </Dialog>
  );
}

function FirstRows({ columns, textColumn }: { columns: Column[]; textColumn: string }) {
  return (
    <div className="first-rows small" role="group" aria-label="Its first rows" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(({ value, title }) => (
              <th key={value} scope="col" dir="auto" data-texts={value === textColumn}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {columns[0]?.cells.map((_, row) => (
            <tr key={row}>
              {columns.map(({ value, cells }) => (
                <td key={value} dir="auto" data-texts={value === textColumn}>
                  {cells[row]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
