import { useQuery } from "@tanstack/react-query";
import { Folder } from "lucide-react";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import { useIsAdmin } from "../auth/session";
import { plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Form } from "../ui/Form";
import { Spinner } from "../ui/Loading";
import { ClassNamesField } from "./ClassNamesField";
import { ChooseClassFile, ImportClasses } from "./ImportClasses";
import { arePaths, type NewClasses, newClasses, parseNames, type TypedNames } from "./names";
import { NamesNotice } from "./NamesNotice";
import { useAddClasses } from "./useAddClasses";
import "./classes.css";

const SHOWN_FOLDERS = 12;

/** Adds typed or pasted names or paths, those of a file, or the names of the pool's folders. */
export function AddClasses({ onAdded }: { onAdded?: () => void }) {
  const noun = useNoun();
  const [typed, setTyped] = useState<TypedNames>({ text: "" });
  const [file, setFile] = useState<File>();
  const add = useAddClasses();
  const [{ media }, isAdmin] = [useProject(), useIsAdmin()];
  const folders = useUnusedFolderNames();
  const found = parseNames(typed.text).length;
  const submit = (chosen: NewClasses) => {
    if (add.isPending) return;
    add.mutate(chosen, {
      onSuccess: () => {
        setTyped({ text: "" });
        onAdded?.();
      },
    });
  };
  if (file) {
    const leave = () => setFile(undefined);
    return <ImportClasses file={file} onAdded={() => (leave(), onAdded?.())} onCancel={leave} />;
  }
  const what = arePaths(typed) ? plural(found, "path") : plural(found, "class", "classes");
  return (
    <div className="stack">
      <Form onValues={() => found > 0 && submit(newClasses(typed))}>
        <ClassNamesField
          media={media}
          value={typed}
          onChange={(value) => (setTyped(value), add.reset())}
          rows={3}
        />
        <div className="row wrap">
          <button className="button primary" disabled={found === 0 || add.isPending}>
            {add.isPending && <Spinner />}
            {found > 0 ? `Add ${what}` : "Add classes"}
          </button>
          {isAdmin && <ChooseClassFile onChoose={setFile} />}
        </div>
      </Form>
      <NamesNotice
        error={add.error}
        onInsist={() => add.variables && submit({ ...add.variables, verbatim: true })}
      />
      {folders.length > 1 && (
        <div className="folder-offer stack">
          <h3>Or take them from the folders</h3>
          <ul className="row wrap">
            {folders.slice(0, SHOWN_FOLDERS).map((name) => (
              <li key={name} className="badge">
                <span className="clip">{name}</span>
              </li>
            ))}
            {folders.length > SHOWN_FOLDERS && (
              <li className="soft small">and {folders.length - SHOWN_FOLDERS} more</li>
            )}
          </ul>
          <button className="button" disabled={add.isPending} onClick={() => submit({ names: folders })}>
            <Folder /> Use {plural(folders.length, "folder name")}
          </button>
          <p className="soft small">Only the names are taken. No {noun.one} gets a label from its folder.</p>
        </div>
      )}
    </div>
  );
}

function useUnusedFolderNames(): string[] {
  const { id, classes } = useProject();
  const folders = useQuery({
    queryKey: ["folders", id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/folders", { params: inProject(id) })),
    enabled: useIsAdmin(),
    // The pool may still be loading.
    refetchInterval: classes.length === 0 && 1000,
  });
  const used = new Set(classes.map(({ name }) => name.toLowerCase()));
  return (folders.data?.items ?? []).map(({ name }) => name).filter((name) => !used.has(name.toLowerCase()));
}
