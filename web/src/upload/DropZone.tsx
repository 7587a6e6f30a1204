import { FolderOpen } from "lucide-react";
import { type ChangeEvent, useRef, useState } from "react";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Choice, Field } from "../ui/Field";
import { Spinner } from "../ui/Loading";
import { addSelection } from "./addSelection";
import { fromDrop, fromInput } from "./files";
import { useDrop } from "./useDrop";

export function DropZone() {
  const [noun, medium] = [useNoun(), useMedium()];
  const project = useProject();
  const [labelsFromFolders, setLabelsFromFolders] = useState(false);
  const [domain, setDomain] = useState("");
  const [walks, setWalks] = useState(0);
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);

  const hovering = useDrop((transfer) => {
    setWalks((running) => running + 1);
    void fromDrop(transfer)
      .then((selection) => addSelection(project, selection, labelsFromFolders, domain))
      .finally(() => setWalks((running) => running - 1));
  });

  function onChosen({ target }: ChangeEvent<HTMLInputElement>) {
    if (target.files?.length) addSelection(project, fromInput(target.files), labelsFromFolders, domain);
    target.value = "";
  }

  const actions =
    walks > 0 ? (
      <>
        <Spinner /> Reading the folders
      </>
    ) : (
      <>
        <button className="button" onClick={() => folder.current?.click()}>
          <FolderOpen /> Choose a folder
        </button>
        <button className="button" onClick={() => files.current?.click()}>
          Choose files
        </button>
      </>
    );
  return (
    <section className="card" aria-label={`Add ${noun.many}`}>
      <div className="drop-zone" data-hovering={hovering}>
        <Empty icon={medium.icons.add} title={medium.says.drop} actions={actions}>
          {medium.says.formats}
        </Empty>
      </div>
      <input ref={files} type="file" aria-label="Files" multiple hidden onChange={onChosen} />
      <input
        ref={folder}
        type="file"
        aria-label="Folder"
        hidden
        onChange={onChosen}
        {...{ webkitdirectory: "" }}
      />
      {medium.Intake && <medium.Intake domain={domain.trim()} />}
      <Choice
        label="Folder names are labels"
        hint={`${medium.says.sortedFolders} Applies to what you add next.`}
        checked={labelsFromFolders}
        onChange={(event) => setLabelsFromFolders(event.target.checked)}
      />
      {project.images > 0 && (
        <Field
          label="Domain"
          hint={`If what you add next comes from ${medium.says.newDomain}, name it. It gets its own accuracy.`}
          value={domain}
          onChange={(event) => setDomain(event.target.value)}
        />
      )}
    </section>
  );
}
