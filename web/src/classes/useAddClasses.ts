import { useMutation } from "@tanstack/react-query";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { ProjectClass } from "../api/types";
import { useIsAdmin } from "../auth/session";
import { useProject } from "../projects/queries";
import type { NewClasses } from "./names";

export function useCanAddClasses(): boolean {
  const project = useProject();
  return useIsAdmin() || project.annotators_add_classes;
}

/** Answers with a class for each name or path, making those that the project lacks, all or none. */
export async function ensureClasses(projectId: string, body: NewClasses): Promise<ProjectClass[]> {
  const request = { params: inProject(projectId), body };
  return (await unwrap(api.POST("/api/v1/projects/{project_id}/classes/ensure", request))).items;
}

export function useAddClasses() {
  const { id } = useProject();
  return useMutation({
    mutationFn: (body: NewClasses) => ensureClasses(id, body),
    onSettled: () => refresh("project", id),
  });
}
