import type { Project } from "../api/types";
import { Choice } from "../ui/Field";
import "../settings/settings.css";

const TASKS = [
  ["single-label", "One class", "Such as the species on a photo"],
  ["multi-label", "Several classes, or none", "Such as the diseases on a leaf"],
] as const;

interface Props {
  task: Project["task"];
  onChange: (task: Project["task"]) => void;
}

export function TaskChoice({ task, onChange }: Props) {
  return (
    <fieldset className="choices">
      <legend>An image has</legend>
      <div className="strategies two">
        {TASKS.map(([value, label, hint]) => (
          <Choice
            key={value}
            type="radio"
            name="task"
            label={label}
            hint={hint}
            checked={task === value}
            onChange={() => onChange(value)}
          />
        ))}
      </div>
    </fieldset>
  );
}
