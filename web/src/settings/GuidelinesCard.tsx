import { useState } from "react";
import { GuidelinesText } from "../guidelines/Guidelines";
import { useNoun } from "../media/nouns";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { useProjectChanges } from "./useProjectChanges";

export function GuidelinesCard() {
  const noun = useNoun();
  const { project, change, error } = useProjectChanges();
  const [text, setText] = useState(project.guidelines);
  return (
    <Card
      title="Guidelines"
      about={`Annotators read these before their first ${noun.one}, and again after a change.`}
    >
      <textarea
        className="input"
        aria-label="Guidelines"
        rows={8}
        maxLength={50_000}
        placeholder={`What to do with unclear ${noun.many}, in plain text or Markdown`}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onBlur={() => text.trim() !== project.guidelines && change({ guidelines: text.trim() })}
      />
      {text.trim() && (
        <div className="guidelines-preview">
          <GuidelinesText text={text} />
        </div>
      )}
      <ErrorNotice error={error} />
    </Card>
  );
}
