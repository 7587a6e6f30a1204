import { useQuery } from "@tanstack/react-query";
import { ListTree } from "lucide-react";
import { Link, useSearchParams } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { ClassOptions } from "../classes/ClassOptions";
import { count, plural } from "../lib/format";
import { useWhenSaved } from "../outbox/useWhenSaved";
import { useClassTree, useIsMultiLabel, useProject } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Notice } from "../ui/Notice";

/** The labels to refine: all, or those that leave one class open. */
export interface Refined {
  classId: string | undefined;
}

/** Nothing where no label can be coarse or partial. */
function useUnrefined(class_id?: string) {
  const [{ id }, tree, isMultiLabel] = [useProject(), useClassTree(), useIsMultiLabel()];
  const enabled = isMultiLabel || !tree.isFlat;
  const { data } = useQuery({
    queryKey: ["refine", id, class_id, tree.ordered.length],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/projects/{project_id}/refine", {
          params: { ...inProject(id), query: { class_id } },
        }),
      ),
    enabled,
    refetchInterval: 10_000,
  });
  return enabled ? data : undefined;
}

/** For the labeling page. */
export function RefineLink() {
  const waiting = useUnrefined()?.for_you;
  if (!waiting) return null;
  return (
    <Link className="button refine-link" to="../label/refine" title="Make coarse labels finer">
      Refine <span className="numeric">{count(waiting)}</span>
    </Link>
  );
}

/** For the overview. */
export function RefineNotice() {
  const [unrefined, isMultiLabel] = [useUnrefined(), useIsMultiLabel()];
  if (!unrefined?.images) return null;
  const { images, for_you } = unrefined;
  return (
    <Notice>
      {isMultiLabel
        ? `${plural(images, "label leaves", "labels leave")} a class open, such as one that was added later.`
        : `${plural(images, "label is", "labels are")} a class with others below it.`}{" "}
      The model learns from such labels too.{" "}
      {for_you > 0 && (
        <>
          <Link to="label/refine">Refine them</Link> ·{" "}
        </>
      )}
      <Link to="explore?unrefined=true">See which</Link>
    </Notice>
  );
}

export function RefineBar({ classId }: Refined) {
  const [{ id, classes }, tree, isMultiLabel] = [useProject(), useClassTree(), useIsMultiLabel()];
  const waiting = useUnrefined(classId)?.for_you;
  const setAddress = useSearchParams()[1];
  useWhenSaved(() => void refresh("refine", id));
  return (
    <div className="refine-bar row small">
      <strong className="numeric">Refining{waiting !== undefined && `: ${count(waiting)} left`}</strong>
      <select
        className="input"
        aria-label="Class to refine"
        value={classId ?? ""}
        onChange={({ target }) => setAddress(target.value ? { class_id: target.value } : {})}
      >
        <option value="">All classes</option>
        <ClassOptions classes={isMultiLabel ? classes : classes.filter((each) => tree.isInner(each.id))} />
      </select>
      <Link className="button quiet" to="../label">
        Stop
      </Link>
    </div>
  );
}

export function RefineEnd() {
  return (
    <Empty
      icon={ListTree}
      title="Nothing is left for you to refine"
      actions={
        <Link className="button primary" to="../label">
          Back to labeling
        </Link>
      }
    >
      Labels that you could not make finer stay as they are, and others can still refine them.
    </Empty>
  );
}
