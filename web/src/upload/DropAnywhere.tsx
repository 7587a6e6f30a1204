import { useNavigate } from "react-router";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { addSelection } from "./addSelection";
import { fromDrop } from "./files";
import { useDrop } from "./useDrop";
import "./upload.css";

/** Lets a project's other pages take a drop, and hands over to the page of the pool for the progress. */
export function DropAnywhere() {
  const noun = useNoun();
  const project = useProject();
  const navigate = useNavigate();
  const hovering = useDrop((transfer) => {
    void fromDrop(transfer).then((selection) => addSelection(project, selection, false));
    void navigate(`/projects/${project.id}/${noun.many}`);
  });
  return (
    hovering && (
      <div className="drop-overlay">
        <h2>Drop to add to {project.name}</h2>
      </div>
    )
  );
}
