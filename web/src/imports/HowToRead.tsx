import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import type { ImportOptions } from "./requests";
import "./imports.css";

type Asked = readonly [name: string, label: string, placeholder: string];

const OF_ANY_TABLE: Asked[] = [
  ["sheet", "Sheet", "Of a workbook"],
  ["encoding", "Encoding", "Such as shift_jis"],
];

interface Props {
  /** The options that name the file's columns. */
  columns: readonly Asked[];
  options: ImportOptions;
  setOptions: (options: ImportOptions) => void;
}

export function HowToRead({ columns, options, setOptions }: Props) {
  const asked = [...columns, ...OF_ANY_TABLE];
  return (
    <details className="import-reading">
      <summary>Say how to read the file</summary>
      <Form
        key={asked.map(([name]) => options[name]).join()}
        onValues={(valueOf) =>
          setOptions({
            ...options,
            ...Object.fromEntries(asked.map(([name]) => [name, valueOf(name).trim()])),
          })
        }
      >
        <div className="import-fields">
          {asked.map(([name, label, placeholder]) => (
            <Field key={name} {...{ name, label, placeholder }} defaultValue={String(options[name] ?? "")} />
          ))}
        </div>
        <div className="row">
          <button className="button">Read again</button>
        </div>
      </Form>
    </details>
  );
}
