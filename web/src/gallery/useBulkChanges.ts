import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { api, deadline, inProject, unwrap } from "../api/client";
import { isRefusal } from "../api/errors";
import { refresh } from "../api/queryClient";
import type { Label } from "../api/types";
import { count, messageOf, plural } from "../lib/format";
import { randomKey } from "../lib/randomKey";
import { useNoun, type Noun } from "../media/nouns";
import { useWhenSaved } from "../outbox/useWhenSaved";
import { useProject } from "../projects/queries";

/** Everyone's labels wait while one request is saved. */
const AT_ONCE = 500;

/** A change to some images. `key` names the request, and the result is how many images it changed. */
type Send = (imageIds: string[], key: string) => Promise<number>;

interface Change {
  imageIds: string[];
  /** Tells it from other changes to the same images. */
  name: string;
  send: Send;
  takeBack?: Send;
  describe: (changed: number) => string;
}

interface Outcome {
  text: string;
  /** It covers only what the server has confirmed. */
  undo?: () => Promise<unknown>;
}

function failure(error: unknown, saved: number, total: number, noun: Noun): Error {
  const what = saved > 0 ? `${count(total - saved)} of ${noun.count(total)}` : "The change";
  const verdict = isRefusal(error) ? "could not be saved." : "may not have been saved. Try again.";
  // The server speaks of one request.
  const cause = messageOf(error).replace(/ Nothing was \w+\.$/, "");
  return new Error(`${what} ${verdict} ${cause}`);
}

/** Relabeling, removing and restoring, and an undo for the last of them. Nothing is reported before it is saved. */
export function useBulkChanges() {
  const noun = useNoun();
  const { id } = useProject();
  const params = inProject(id);
  const [last, setLast] = useState<Outcome>();
  // Tried again under the same keys, so that a request whose reply was lost does not count twice.
  const unfinished = useRef<{ signature: string; key: string }>(undefined);
  const reload = () => ["gallery", "status", "project"].forEach((key) => void refresh(key, id));
  useWhenSaved(reload);
  const work = useMutation({ mutationFn: (task: () => Promise<void>) => task(), onSettled: reload });

  async function save({ imageIds, name, send, takeBack, describe }: Change): Promise<void> {
    const signature = [name, ...imageIds].join();
    if (unfinished.current?.signature !== signature) unfinished.current = { signature, key: randomKey() };
    const { key } = unfinished.current;
    const saved: Parameters<Send>[] = [];
    const undo =
      takeBack &&
      (async () => {
        for (const request of saved) await takeBack(...request);
      });
    setLast(undefined);
    for (let at = 0, changed = 0; at < imageIds.length; at += AT_ONCE) {
      const request: Parameters<Send> = [imageIds.slice(at, at + AT_ONCE), `${key}.${at}`];
      changed += await send(...request).catch((error: unknown) => {
        throw failure(error, at, imageIds.length, noun);
      });
      saved.push(request);
      setLast({ text: describe(changed), undo: changed > 0 ? undo : undefined });
    }
    unfinished.current = undefined;
  }

  /** Whether all of it was saved. */
  const run = (change: Change) =>
    work.isPending
      ? Promise.resolve(false)
      : work
          .mutateAsync(() => save(change))
          .then(
            () => true,
            () => false,
          );

  async function record(labels: Label[], key?: string): Promise<number> {
    const { recorded } = await unwrap(
      api.POST("/api/v1/projects/{project_id}/labels", {
        params: { ...params, header: { "idempotency-key": key } },
        body: { labels, via: "gallery" },
        signal: deadline(),
      }),
    );
    return recorded;
  }

  const post =
    (path: "images/remove" | "images/restore" | "gold"): Send =>
    async (image_ids) => {
      const options = { params, body: { image_ids }, signal: deadline() };
      return (await unwrap(api.POST(`/api/v1/projects/{project_id}/${path}`, options))).changed;
    };

  return {
    label: (imageIds: string[], answer: Omit<Label, "image_id">, caption: string, verb = "labeled") =>
      run({
        imageIds,
        name: JSON.stringify(answer),
        send: (some, key) =>
          record(
            some.map((image_id) => ({ image_id, ...answer })),
            key,
          ),
        takeBack: (some, undoes) => record(some.map((image_id) => ({ image_id, kind: "retract", undoes }))),
        describe: (changed) => `${noun.count(changed)} ${verb} “${caption}”.`,
      }),
    shift: (verb: "remove" | "restore", imageIds: string[]) =>
      run({
        imageIds,
        name: verb,
        send: post(`images/${verb}`),
        takeBack: post(verb === "remove" ? "images/restore" : "images/remove"),
        describe: (changed) => `${noun.count(changed)} ${verb}d.`,
      }),
    makeGold: (imageIds: string[]) =>
      run({
        imageIds,
        name: "gold",
        send: post("gold"),
        describe: (changed) =>
          changed > 0
            ? `${plural(changed, "gold question")} added, to test annotators with. They are listed under People.`
            : "They were gold questions already.",
      }),
    undo:
      last?.undo &&
      (() =>
        work.mutate(async () => {
          unfinished.current = undefined;
          await last.undo?.();
          setLast({ text: "Undone." });
        })),
    text: work.isPending ? "Saving…" : last?.text,
    isBusy: work.isPending,
    error: work.error,
  };
}
