import { useMutation } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";

import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ErrorNotice, Notice } from "../ui/Notice";
import { useLinkedFolder } from "./useLinkedFolder";

export function LinkedFolderCard() {
  const noun = useNoun();
  const { id } = useProject();
  const params = inProject(id);
  const folder = useLinkedFolder();
  const check = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/projects/{project_id}/linked-folder/check", { params })),
    onSuccess: () => refresh("jobs"),
  });
  if (!folder?.path) return null;
  const action = (
    <button className="button" disabled={check.isPending} onClick={() => check.mutate()}>
      <RefreshCw /> Check for changes
    </button>
  );
  return (
    <Card title="Read in place" about={<span className="breaks">{folder.path}</span>} action={action}>
      {!folder.reachable && (
        <Notice>
          This folder is gone. Plug its drive in, or if it has moved, run <code>fewlabels relink</code> with
          its new place.
        </Notice>
      )}
      {folder.missing_files > 0 && (
        <p>
          No file was found for {noun.count(folder.missing_files)}. Labels are kept, and {noun.a} stays out of
          the queue until its file is back.
        </p>
      )}
      <ul className="list scrolls" tabIndex={folder.lost.length > 0 ? 0 : undefined} aria-label="Lost files">
        {folder.lost.map(({ image_id, path, state, labeled }) => (
          <li key={image_id + path}>
            <span className="clip grow">{path}</span>
            {labeled && <span className="badge">labeled</span>}
            <span className="badge bad">{state}</span>
          </li>
        ))}
      </ul>
      <ErrorNotice error={check.error} />
    </Card>
  );
}
