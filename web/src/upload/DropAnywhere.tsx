import { useNavigate } from "react-router";
import { useProject } from "../projects/queries";
import { addSelection } from "./addSelection";
import { fromDrop } from "./files";
import { useDrop } from "./useDrop";
import "./upload.css";

/** Lets a project's other pages take a drop, and hands over to the Images page for the progress. */
export function DropAnywhere() {
  const { id, name } = useProject();
  const navigate = useNavigate();
  const hovering = useDrop((transfer) => {
    void fromDrop(transfer).then((selection) => addSelection(id, selection, false));
    void navigate(`/projects/${id}/images`);
  });
  return (
    hovering && (
      <div className="drop-overlay">
        <h2>Drop to add to {name}</h2>
      </div>
    )
  );
}
