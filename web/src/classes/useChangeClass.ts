import { useMutation } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { ProjectClass } from "../api/types";
import { useProject } from "../projects/queries";

export function useChangeClass() {
  const project = useProject();
  return useMutation({
    mutationFn: ({ id, ...body }: Partial<ProjectClass> & { id: string }) =>
      unwrap(api.PATCH("/api/v1/classes/{class_id}", { params: { path: { class_id: id } }, body })),
    onSuccess: () => refresh("project", project.id),
  });
}
