import type { UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";
import type { Known, Label, Via } from "../api/types";
import { useOutbox } from "../outbox/OutboxProvider";
import { whenSaved } from "../outbox/useWhenSaved";
import { useProject } from "../projects/queries";

/** Settles an image with no answer. */
export const LEAVE = Symbol();
/** A class id, null for "none of these", or in a multi-label project what is said of some classes. */
export type Decision = string | null | Known | typeof LEAVE;

function labelOf(decision: Decision): Omit<Label, "image_id"> | undefined {
  if (decision === LEAVE) return undefined;
  if (decision === null) return { kind: "none" };
  return typeof decision === "string" ? { class_id: decision } : decision;
}

export interface Listed {
  id: string;
  name: string;
}

export interface Source<Item> {
  via: Via;
  query: UseQueryResult<{ items: Item[]; total: number }>;
  /** An item leaves the list only because someone has settled it. */
  isShared?: boolean;
  /** What else it takes to get an item off the list, or back on it. */
  settle?: (item: Item, settled: boolean) => Promise<unknown>;
}

/** Works through a list that the server keeps. The list has the last word, once it has seen a decision. */
export function useDecisions<Item extends Listed>({ via, query, isShared, settle }: Source<Item>) {
  const { id } = useProject();
  const outbox = useOutbox();
  const [done, setDone] = useState<{ item: Item; key?: string }[]>([]);
  // An id for each decision or undo that the list does not show yet.
  const [unseen, setUnseen] = useState<{ id: string }[]>([]);
  const [passedIds, setPassedIds] = useState<string[]>([]);
  // Held, so that a new list never swaps the image under a finger.
  const [held, setHeld] = useState<Item>();

  const { items = [], total = 0 } = query.data ?? {};
  const isUnseen = (item: Item) => unseen.some((change) => change.id === item.id);
  const isDone = (item: Item) => isUnseen(item) && done.some((step) => step.item.id === item.id);
  const waiting = items.filter((item) => !isDone(item) && !passedIds.includes(item.id));
  if (!held && waiting[0]) setHeld(waiting[0]);
  const listed = items.find((item) => item.id === held?.id);
  const item = isShared ? (listed ?? held) : held;
  const isGone = Boolean(isShared && held && !listed && !isUnseen(held));

  /** Returns the key of the label's entry in the outbox. */
  function send(
    item: Item,
    label: Omit<Label, "image_id"> | undefined,
    settled: boolean,
  ): string | undefined {
    const caption = `${settled ? "Review of" : "Undo for"} ${item.name}`;
    const key = label && outbox.addMany(id, [{ image_id: item.id, ...label }], caption, via);
    void follow(item, key, settled);
    return key;
  }

  async function follow(item: Item, key: string | undefined, settled: boolean) {
    const change = { id: item.id };
    setUnseen((changes) => [...changes, change]);
    await whenSaved(outbox);
    // After a refusal or a failure the page shows why, and the item comes again.
    if (!outbox.state.refused.some((entry) => entry.key === key))
      await settle?.(item, settled).catch(() => undefined);
    if ((await query.refetch()).isSuccess) setUnseen((changes) => changes.filter((each) => each !== change));
  }

  function decide(decision: Decision) {
    if (!item || isGone) return;
    setDone([...done, { item, key: send(item, labelOf(decision), true) }]);
    setHeld(undefined);
  }

  function undo() {
    const last = done.at(-1);
    if (!last) return;
    send(last.item, last.key ? { kind: "retract", undoes: last.key } : undefined, false);
    setDone(done.slice(0, -1));
    setHeld(last.item);
  }

  function passOver() {
    if (held && !isGone) setPassedIds([...passedIds, held.id]);
    setHeld(undefined);
  }

  const isBack = held !== undefined && !listed && !isGone;
  return {
    item,
    isGone,
    upcoming: waiting.find((item) => item.id !== held?.id),
    doneCount: done.length,
    leftCount: total - items.length + waiting.length + Number(isBack),
    decide,
    undo,
    passOver,
  };
}
