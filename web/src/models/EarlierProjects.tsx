import { plural } from "../lib/format";
import { useLabeledProjects, useProject } from "../projects/queries";
import { Choice } from "../ui/Field";

export function EarlierProjects() {
  const { id, media } = useProject();
  const others = useLabeledProjects(media).filter((project) => project.id !== id);
  return (
    <fieldset className="choices">
      <legend>Learn from</legend>
      {others.length === 0 && <p className="soft small">No other project has labels yet.</p>}
      {others.map((project) => (
        <Choice
          key={project.id}
          name="from_projects"
          value={project.id}
          label={project.name}
          hint={`${plural(project.labeled, "label")}, ${plural(project.classes.length, "class", "classes")}`}
        />
      ))}
    </fieldset>
  );
}
