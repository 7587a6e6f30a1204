import type { ProjectClass } from "../api/types";
import { Small } from "../media/Small";
import { useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import "./classes.css";

export function isExplained({ description, example_ids }: ProjectClass): boolean {
  return description !== "" || example_ids.length > 0;
}

export function ClassExplanation({ value }: { value: ProjectClass }) {
  return (
    <div className="stack tight">
      <h3>{value.name}</h3>
      {value.description && <p className="class-description soft">{value.description}</p>}
      {value.example_ids.length > 0 && (
        <div className="class-examples">
          {value.example_ids.map((id) => (
            <Small key={id} item={{ id }} />
          ))}
        </div>
      )}
    </div>
  );
}

export function ClassGuide({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="What the classes mean" onClose={onClose}>
      {useProject()
        .classes.filter(isExplained)
        .map((each) => (
          <ClassExplanation key={each.id} value={each} />
        ))}
    </Dialog>
  );
}
