import { useQuery } from "@tanstack/react-query";
import { api, inProject, unwrap } from "../api/client";
import { useProject } from "../projects/queries";

export function useAnnotators() {
  const { id } = useProject();
  const params = { ...inProject(id), query: { limit: 1000 } };
  return useQuery({
    queryKey: ["annotators", id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/annotators", { params })),
    refetchInterval: 5000,
  });
}
