import { useMutation } from "@tanstack/react-query";
import { api, inProject, unwrap } from "../api/client";
import { queryClient, refresh } from "../api/queryClient";
import type { ProjectClass } from "../api/types";
import { useIsAdmin } from "../auth/session";
import { messageOf } from "../lib/format";
import { projectQuery, useProject } from "../projects/queries";

export function useCanAddClasses(): boolean {
  const project = useProject();
  return useIsAdmin() || project.annotators_add_classes;
}

/** Answers with a class for each name, making in order those that the project lacks. */
export function useAddClasses() {
  const { id } = useProject();
  const create = (name: string) =>
    unwrap(
      api.POST("/api/v1/projects/{project_id}/classes", { params: inProject(id), body: { name } }),
    ).catch((error) => {
      throw new Error(`“${name}” was not added. ${messageOf(error)}`);
    });
  return useMutation({
    mutationFn: async (names: string[]) => {
      const known = (await queryClient.fetchQuery({ ...projectQuery(id), staleTime: 0 })).classes;
      const classes: ProjectClass[] = [];
      for (const name of names)
        classes.push(known.find((each) => each.name === name) ?? (await create(name)));
      return classes;
    },
    onSettled: () => refresh("project", id),
  });
}
