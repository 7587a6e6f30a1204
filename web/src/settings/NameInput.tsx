import { useState } from "react";

interface Props {
  label: string;
  name: string;
  onRename: (name: string) => void;
}

/** Saves on Enter or on leaving the field; Escape puts the name back. */
export function NameInput({ label, name, onRename }: Props) {
  const [draft, setDraft] = useState<{ of: string; text: string; sent?: boolean }>();
  const text = draft?.of === name ? draft.text : name;
  function save() {
    if (text.trim() === "" || text.trim() === name) return setDraft(undefined);
    if (draft?.sent) return;
    setDraft({ of: name, text, sent: true });
    onRename(text.trim());
  }
  return (
    <input
      className="input"
      aria-label={label}
      value={text}
      onChange={(event) => setDraft({ of: name, text: event.target.value })}
      onBlur={save}
      onKeyDown={({ key }) => (key === "Enter" ? save() : key === "Escape" && setDraft(undefined))}
    />
  );
}
