import { useQuery } from "@tanstack/react-query";
import { allPages, api, inProject } from "../api/client";
import type { Certificate } from "../api/types";
import { useProject } from "../projects/queries";

export function isUndecided({ state }: Certificate): boolean {
  return state === "preparing" || state === "auditing" || state === "qualified";
}

/** Newest first. */
export function useCertificates() {
  const { id } = useProject();
  return useQuery({
    queryKey: ["certificates", id],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/projects/{project_id}/certificates", {
          params: { ...inProject(id), query: { cursor } },
        }),
      ),
    refetchInterval: 1500,
  });
}

/** As typed: 2%, 0.5%, 3.75%. */
export function exactPercent(fraction: number): string {
  return `${Number((100 * fraction).toPrecision(4))}%`;
}
