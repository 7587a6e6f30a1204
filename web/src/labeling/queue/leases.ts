import { api, deadline, inProject, unwrap } from "../../api/client";
import { afterPaint } from "../../lib/afterPaint";
import type { Leases } from "./queue";

export function leasesOf(projectId: string): Leases {
  const options = () => ({ params: inProject(projectId), signal: deadline() });
  return {
    lease: async (count, include_skipped, takeOver) => {
      await afterPaint();
      return unwrap(
        api.POST("/api/v1/projects/{project_id}/queue/lease", {
          ...options(),
          body: { count, include_skipped, take_over: takeOver ? "anyone" : "nobody" },
        }),
      );
    },
    renew: async (image_ids) =>
      (
        await unwrap(
          api.POST("/api/v1/projects/{project_id}/queue/renew", { ...options(), body: { image_ids } }),
        )
      ).image_ids,
    // `keepalive` lets the request outlive a closing tab.
    release: async (image_ids) => {
      await unwrap(
        api.POST("/api/v1/projects/{project_id}/queue/release", {
          ...options(),
          body: { image_ids },
          keepalive: true,
        }),
      );
    },
  };
}

/** Labels to refine, in place of the ranking's images. */
export function refiningLeasesOf(projectId: string, class_id: string | undefined): Leases {
  return {
    ...leasesOf(projectId),
    lease: async (count) => {
      await afterPaint();
      const request = { params: inProject(projectId), body: { count, class_id }, signal: deadline() };
      return unwrap(api.POST("/api/v1/projects/{project_id}/refine/lease", request));
    },
  };
}
