import { useEffect, useRef, useState } from "react";
import { useUser } from "../../auth/session";
import { tabStorage } from "../../lib/storage";
import { useOutbox } from "../../outbox/OutboxProvider";
import { useProject, useStatus } from "../../projects/queries";
import type { Refined } from "../Refining";
import { leasesOf, refiningLeasesOf } from "./leases";
import { LabelingQueue } from "./queue";

/** The project's queue, holding leases for as long as the page is open. */
export function useQueue(refined?: Refined): LabelingQueue {
  const [user, project, outbox] = [useUser(), useProject(), useOutbox()];
  const [queue] = useState(
    () =>
      new LabelingQueue(
        project.id,
        refined ? refiningLeasesOf(project.id, refined.classId) : leasesOf(project.id),
        outbox,
        tabStorage,
        `fewlabels.${refined ? "refine" : "queue"}.${user.id}.${project.id}`,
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

  const status = useStatus();
  const ranked = status?.order === "ranked";
  useEffect(() => {
    if (ranked) void queue.replaceUnranked();
  }, [queue, ranked]);

  // A search shows in the ranking only once that has caught up.
  const searched = useRef<string | null>(null);
  useEffect(() => {
    if (!status || status.model_stale || status.sought_class_id === searched.current) return;
    searched.current = status.sought_class_id;
    if (status.sought_class_id) void queue.replaceForClassSearch();
  }, [queue, status]);
  return queue;
}
