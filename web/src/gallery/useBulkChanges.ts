import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Label } from "../api/types";
import { plural } from "../lib/format";
import { useOutbox } from "../outbox/OutboxProvider";
import { useWhenSaved } from "../outbox/useWhenSaved";
import { useProject } from "../projects/queries";

/** Everyone's labels wait while one request is saved. */
const AT_ONCE = 500;

/** Relabeling, removing and restoring, and an undo for the last of them. */
export function useBulkChanges() {
  const { id } = useProject();
  const outbox = useOutbox();
  const [last, setLast] = useState<{ text: string; undo?: () => void }>();
  const reload = () => void refresh("gallery", id);
  useWhenSaved(reload);

  const move = useMutation({
    mutationFn: async ({ verb, imageIds }: { verb: "remove" | "restore"; imageIds: string[] }) => {
      for (let at = 0; at < imageIds.length; at += AT_ONCE) {
        const body = { image_ids: imageIds.slice(at, at + AT_ONCE) };
        await unwrap(
          api.POST(`/api/v1/projects/{project_id}/images/${verb}`, { params: inProject(id), body }),
        );
      }
    },
    onSettled: reload,
  });

  const gold = useMutation({
    mutationFn: async (imageIds: string[]) => {
      for (let at = 0; at < imageIds.length; at += AT_ONCE) {
        const body = { image_ids: imageIds.slice(at, at + AT_ONCE) };
        await unwrap(api.POST("/api/v1/projects/{project_id}/gold", { params: inProject(id), body }));
      }
    },
    onSuccess: (_, { length }) =>
      setLast({ text: `${plural(length, "gold question")} added. They are listed under People.` }),
    onSettled: reload,
  });

  function send(imageIds: string[], answer: Omit<Label, "image_id">, caption: string) {
    for (let at = 0; at < imageIds.length; at += AT_ONCE) {
      const labels = imageIds.slice(at, at + AT_ONCE).map((image_id) => ({ image_id, ...answer }));
      outbox.addMany(id, labels, `${caption}, ${plural(labels.length, "image")}`, "gallery");
    }
  }

  function label(imageIds: string[], answer: Omit<Label, "image_id">, caption: string) {
    send(imageIds, answer, caption);
    const undo = () => {
      send(imageIds, { kind: "retract" }, `Undo of ${caption}`);
      setLast({ text: "Undone." });
    };
    setLast({ text: `${plural(imageIds.length, "image")} labeled “${caption}”.`, undo });
  }

  function shift(verb: "remove" | "restore", imageIds: string[]) {
    const undo = () => shift(verb === "remove" ? "restore" : "remove", imageIds);
    const text = `${plural(imageIds.length, "image")} ${verb}d.`;
    move.mutate({ verb, imageIds }, { onSuccess: () => setLast({ text, undo }) });
  }

  return { label, shift, makeGold: gold.mutate, last, error: move.error ?? gold.error };
}
