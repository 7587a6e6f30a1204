import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { Job } from "../api/types";
import { useProject } from "../projects/queries";

export function isActive({ state }: Job): boolean {
  return state === "queued" || state === "running";
}

/** The project's latest jobs, newest first. */
export function useJobs(): Job[] | undefined {
  const { id } = useProject();
  return useQuery({
    queryKey: ["jobs", id],
    queryFn: () => unwrap(api.GET("/api/v1/jobs", { params: { query: { project_id: id, limit: 50 } } })),
    refetchInterval: (query) => (query.state.data?.items.some(isActive) ? 1000 : 3000),
  }).data?.items;
}

export function useJob(jobId: string): Job | undefined {
  return useQuery({
    queryKey: ["job", jobId],
    queryFn: () => unwrap(api.GET("/api/v1/jobs/{job_id}", { params: { path: { job_id: jobId } } })),
    refetchInterval: ({ state }) => (!state.data || isActive(state.data) ? 500 : false),
  }).data;
}
