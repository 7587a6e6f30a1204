import { plural } from "../lib/format";
import { TextArea } from "../ui/Field";
import { parseNames } from "./names";

interface Props {
  value: string;
  onChange: (value: string) => void;
  rows?: number;
}

export function ClassNamesField({ value, onChange, rows = 5 }: Props) {
  const found = parseNames(value).length;
  return (
    <TextArea
      label="Class names"
      hint={
        found > 0
          ? `${plural(found, "name")}. Ctrl+Enter confirms.`
          : "One per line, or with commas between. You can add more at any time."
      }
      placeholder="cat, dog, bird"
      rows={rows}
      value={value}
      autoCapitalize="none"
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={(event) =>
        event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.currentTarget.form?.requestSubmit()
      }
    />
  );
}
