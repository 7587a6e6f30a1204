import type { Media, Project } from "../api/types";
import { MEDIA } from "../media/media";
import { NOUNS } from "../media/nouns";
import { Choice } from "../ui/Field";
import "../settings/settings.css";

const TASKS = [
  ["single-label", "One class"],
  ["multi-label", "Several classes, or none"],
] as const;

interface Props {
  media: Media;
  task: Project["task"];
  onChange: (task: Project["task"]) => void;
}

export function TaskChoice({ media, task, onChange }: Props) {
  return (
    <fieldset className="choices">
      <legend>{NOUNS[media].A} has</legend>
      <div className="strategies two">
        {TASKS.map(([value, label]) => (
          <Choice
            key={value}
            type="radio"
            name="task"
            label={label}
            hint={MEDIA[media].says.taskExamples[value]}
            checked={task === value}
            onChange={() => onChange(value)}
          />
        ))}
      </div>
    </fieldset>
  );
}
