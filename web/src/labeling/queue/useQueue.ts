import { useEffect, useState } from "react";
import { api, deadline, inProject, unwrap } from "../../api/client";
import { useUser } from "../../auth/session";
import { afterPaint } from "../../lib/afterPaint";
import { tabStorage } from "../../lib/storage";
import { useOutbox } from "../../outbox/OutboxProvider";
import { useProject, useStatus } from "../../projects/queries";
import { LabelingQueue, type Leases } from "./queue";

function leasesOf(projectId: string): Leases {
  const options = () => ({ params: inProject(projectId), signal: deadline() });
  return {
    lease: async (count, include_skipped) => {
      await afterPaint();
      return unwrap(
        api.POST("/api/v1/projects/{project_id}/queue/lease", {
          ...options(),
          body: { count, include_skipped },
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

/** The project's queue, holding leases for as long as the page is open. */
export function useQueue(): LabelingQueue {
  const [user, project, outbox] = [useUser(), useProject(), useOutbox()];
  const [queue] = useState(
    () =>
      new LabelingQueue(
        project.id,
        leasesOf(project.id),
        outbox,
        tabStorage,
        `fewlabels.queue.${user.id}.${project.id}`,
      ),
  );
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("pagehide", () => queue.stop(), { signal });
    addEventListener("pageshow", (event) => event.persisted && void queue.start(), { signal });
    addEventListener("online", () => queue.refill(), { signal });
    for (const signOfLife of ["focus", "keyup", "pointermove", "pointerup"]) {
      addEventListener(signOfLife, () => void queue.renewIfDue(), { signal });
    }
    void queue.start();
    return () => {
      listening.abort();
      queue.stop();
    };
  }, [queue]);

  const ranked = useStatus()?.order === "ranked";
  useEffect(() => {
    if (ranked) void queue.replaceUnranked();
  }, [queue, ranked]);
  return queue;
}
