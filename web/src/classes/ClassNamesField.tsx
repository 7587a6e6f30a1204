import type { Media } from "../api/types";
import { plural } from "../lib/format";
import { MEDIA } from "../media/media";
import { Choice, TextArea } from "../ui/Field";
import { arePaths, mayBePaths, parseNames, type TypedNames } from "./names";

interface Props {
  media: Media;
  value: TypedNames;
  onChange: (value: TypedNames) => void;
  rows?: number;
}

export function ClassNamesField({ media, value, onChange, rows = 5 }: Props) {
  const found = parseNames(value.text).length;
  return (
    <>
      <TextArea
        label="Class names"
        hint={
          found > 0
            ? `${plural(found, arePaths(value) ? "path" : "name")}. Ctrl+Enter confirms.`
            : "One per line, or with commas between. For a tree, write bird > sparrow. You can add more at any time."
        }
        placeholder={MEDIA[media].says.classExamples}
        rows={rows}
        value={value.text}
        autoCapitalize="none"
        spellCheck={false}
        onChange={(event) => onChange({ ...value, text: event.target.value })}
        onKeyDown={(event) =>
          event.key === "Enter" &&
          (event.ctrlKey || event.metaKey) &&
          event.currentTarget.form?.requestSubmit()
        }
      />
      {mayBePaths(value.text) && (
        <Choice
          label="These are paths in a tree"
          hint="Each class then lies under the one before its > or /."
          checked={arePaths(value)}
          onChange={(event) => onChange({ ...value, asPaths: event.target.checked })}
        />
      )}
    </>
  );
}
