import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Project, ProjectChanges } from "../api/types";
import { useProject } from "../projects/queries";

type Changes = Partial<Pick<Project, keyof ProjectChanges & keyof Project>>;

/** The project with changes that are still on their way, so that a control moves at once. */
export function useProjectChanges() {
  const project = useProject();
  const [unsaved, setUnsaved] = useState<Changes>({});
  const { mutate, error } = useMutation({
    scope: { id: project.id },
    // The strategies come from the server, which may know more of them than these types do.
    mutationFn: (body: Changes) =>
      unwrap(
        api.PATCH("/api/v1/projects/{project_id}", {
          params: inProject(project.id),
          body: body as ProjectChanges,
        }),
      ),
    onSuccess: () => refresh("project", project.id),
  });
  function change(changes: Changes): void {
    setUnsaved({ ...unsaved, ...changes });
    mutate(changes, { onSettled: () => setUnsaved({}) });
  }
  return { project: { ...project, ...unsaved }, change, error };
}
