import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { api, deadline, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { useUser } from "../auth/session";
import { leasesOf } from "../labeling/queue/leases";
import { tabStorage } from "../lib/storage";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { useOutbox } from "../outbox/OutboxProvider";
import { useWhenSaved, whenSaved } from "../outbox/useWhenSaved";
import { useIsMultiLabel, useProject } from "../projects/queries";
import { labelsOf, type Loads, seen, type Sheet, sheetOf, without, storable } from "./sheet";

const RENEW_MS = 10_000;
const KEPT_PAGES = 200;
const MOST_RENEWED = 1000;

export interface Wanted {
  class_id: string | null;
  order: "most-sure" | "least-sure";
}

/** The pages of the grid. Images marked wrong stay leased until the person leaves, so they do not come again. */
export function useSheets() {
  const [noun, medium] = [useNoun(), useMedium()];
  const { id } = useProject();
  const isMultiLabel = useIsMultiLabel();
  const outbox = useOutbox();
  // The first is on screen; the others were set aside by an undo.
  const [ahead, setAhead] = useState<Sheet[]>([]);
  const doneKey = `fewlabels.grid.${useUser().id}.${id}`;
  const [done, setDone] = useState(() => tabStorage.read<Sheet[]>(doneKey) ?? []);
  const [leftOut, setLeftOut] = useState(0);
  const held = useRef(new Set<string>());
  const latest = useRef<Wanted>(undefined);
  useWhenSaved(() => void refresh("grid", id));
  useEffect(() => void tabStorage.write(doneKey, done.slice(-KEPT_PAGES).map(storable)), [doneKey, done]);

  useEffect(() => {
    let known = outbox.state.leftOut;
    return outbox.subscribe(() => {
      if (outbox.state.leftOut === known) return;
      const imageIds = (known = outbox.state.leftOut);
      setLeftOut(imageIds.length);
      setDone((sheets) => without(sheets, imageIds));
      setAhead((sheets) => without(sheets, imageIds));
    });
  }, [outbox]);

  function release(imageIds: string[]) {
    for (const imageId of imageIds) held.current.delete(imageId);
    // A lease that cannot be given back runs out by itself.
    return leasesOf(id)
      .release(imageIds)
      .catch(() => undefined);
  }

  const next = useMutation({
    scope: { id: `grid ${id}` },
    mutationFn: async ({ wanted, instead = [] }: { wanted: Wanted; instead?: Sheet[] }) => {
      if (instead.length > 0) await release(instead.flatMap(({ items }) => items.map((item) => item.id)));
      // The same images may be wanted for the next class, and are free only once the last page is saved.
      if (isMultiLabel) await whenSaved(outbox);
      const body = { ...wanted, count: medium.pageSize };
      const { items } = await unwrap(
        api.POST("/api/v1/projects/{project_id}/grid/lease", {
          params: inProject(id),
          body,
          signal: deadline(),
        }),
      );
      if (latest.current !== wanted) return release(items.map((item) => item.id));
      for (const item of items) held.current.add(item.id);
      const sheet = sheetOf(wanted.class_id, items, isMultiLabel);
      if (items.length > 0) setAhead((sheets) => [...sheets, sheet]);
    },
  });

  useEffect(() => {
    const [leases, mine] = [leasesOf(id), held.current];
    const recent = () => [...mine].slice(-MOST_RENEWED);
    const leave = () => void leases.release(recent()).catch(() => undefined);
    let renewedAt = Date.now();
    function renewIfDue() {
      if (Date.now() - renewedAt < RENEW_MS || mine.size === 0) return;
      renewedAt = Date.now();
      void leases.renew(recent()).catch(() => undefined);
    }
    const listening = new AbortController();
    const { signal } = listening;
    for (const signOfLife of ["focus", "keyup", "pointermove", "pointerup"])
      addEventListener(signOfLife, renewIfDue, { signal });
    addEventListener("pagehide", leave, { signal });
    return () => {
      listening.abort();
      latest.current = undefined;
      leave();
    };
  }, [id]);

  function show(wanted: Wanted) {
    latest.current = wanted;
    next.mutate({ wanted, instead: ahead });
    setAhead([]);
  }

  function confirm(loads: Loads) {
    const [shown, ...rest] = ahead;
    if (!shown) return;
    const sheet = seen(shown, loads);
    const labels = labelsOf(sheet);
    const key = outbox.addMany(id, labels, `A page of ${noun.count(labels.length)}`, "grid");
    // Their leases end when the labels arrive. Until then nobody else should get them.
    for (const { image_id } of labels) held.current.delete(image_id);
    setLeftOut(0);
    setDone([...done, { ...sheet, key }]);
    setAhead(rest);
    if (rest.length === 0 && latest.current) next.mutate({ wanted: latest.current });
  }

  function undo() {
    const sheet = done.at(-1);
    if (!sheet) return;
    const retractions = labelsOf(sheet).map(({ image_id }) => ({
      image_id,
      kind: "retract" as const,
      undoes: sheet.key,
    }));
    outbox.addMany(id, retractions, "Undo of a page", "grid");
    for (const item of sheet.items) held.current.add(item.id);
    setDone(done.slice(0, -1));
    setAhead([sheet, ...ahead]);
  }

  const edit = (change: (sheet: Sheet) => Sheet) =>
    setAhead(([first, ...rest]) => (first ? [change(first), ...rest] : []));
  const labeled = done.reduce((sum, sheet) => sum + labelsOf(sheet).length, 0);
  return {
    sheet: ahead[0],
    show,
    edit,
    confirm,
    undo,
    canUndo: done.length > 0,
    labeled,
    /** How many images of the last page had an answer by the time that it was saved. */
    leftOut,
    isLoading: next.isPending,
    error: next.error,
  };
}
