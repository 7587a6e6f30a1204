import { useQuery } from "@tanstack/react-query";
import { allPages, api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Method, Model, Training } from "../api/types";
import { isActive } from "../jobs/queries";
import { useProject } from "../projects/queries";

/** Newest first. */
export function useModels(): Model[] | undefined {
  const { id } = useProject();
  return useQuery({
    queryKey: ["models", id],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/projects/{project_id}/models", { params: { ...inProject(id), query: { cursor } } }),
      ),
    refetchInterval: 2000,
  }).data;
}

export function useTraining(): Training | undefined {
  const { id } = useProject();
  return useQuery({
    // Under the jobs' key, so that it follows a start, a cancel and a retry.
    queryKey: ["jobs", id, "training"],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/training", { params: inProject(id) })),
    refetchInterval: ({ state }) => (state.data?.jobs.some(isActive) ? 1000 : 3000),
  }).data;
}

export function useMethods(): Method[] | undefined {
  const { media } = useProject();
  return useQuery({
    queryKey: ["methods", media],
    queryFn: () => unwrap(api.GET("/api/v1/methods", { params: { query: { media } } })),
  }).data?.items;
}

export function ofModel(projectId: string, number: number) {
  return { params: { path: { project_id: projectId, number } } };
}

export function refreshModels(projectId: string): Promise<unknown> {
  return Promise.all([refresh("models", projectId), refresh("jobs", projectId)]);
}

export function isUndecided({ comparison }: Model): boolean {
  return comparison?.state === "undecided";
}
