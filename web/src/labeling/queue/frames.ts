import type { Frame, QueueItem } from "../../api/types";
import type { Ticks } from "../../classes/ticks";

export interface Card extends QueueItem {
  /** The answer that was taken back, when the image is here through undo. */
  undone?: string;
  /** Frames of its group that get another answer than the rest. */
  apart?: string[];
  /** The frame to show, if not the card's own. */
  viewed?: string;
  /** In a multi-label project, once someone has changed them. */
  ticks?: Ticks;
}

/** The images that a card stands for. A card that an older page stored has no group. */
export function framesOf({ id, name, width, height, text, group }: Frame & { group?: Frame[] }): Frame[] {
  return group?.length ? group : [{ id, name, width, height, text }];
}

/** Browser storage has no room for long texts, and the server has them. */
export function withoutTexts(card: Card): Card {
  return card.text
    ? { ...card, text: null, group: card.group.map((each) => ({ ...each, text: null })) }
    : card;
}

export function viewedIn(card: Card): string {
  return card.viewed ?? card.id;
}

export function isApart(card: Card, frameId: string): boolean {
  return card.apart?.includes(frameId) ?? false;
}

/** The frames that an answer goes to: the one in view, and those on its side of the cut. */
export function answeredFrames(card: Card): Frame[] {
  return framesOf(card).filter(({ id }) => isApart(card, id) === isApart(card, viewedIn(card)));
}

/** One frame always stays. The view leaves a frame that is set apart, since the next answer is not for it. */
export function toggled(card: Card, frameId: string): Card {
  if (isApart(card, frameId)) return { ...card, apart: card.apart?.filter((id) => id !== frameId) };
  const ids = framesOf(card).map(({ id }) => id);
  const at = ids.indexOf(frameId);
  const next = [...ids.slice(at + 1), ...ids.slice(0, at)].find((id) => !isApart(card, id));
  if (!next) return card;
  const viewed = viewedIn(card) === frameId ? next : card.viewed;
  return { ...card, apart: [...(card.apart ?? []), frameId], viewed };
}

/** The card for the frames that an answer goes to, and one for the others, if any. */
export function split(card: Card): [Card, Card?] {
  const answered = answeredFrames(card);
  const others = framesOf(card).filter(({ id }) => !answered.some((frame) => frame.id === id));
  return [
    narrowed(card, answered) ?? card,
    narrowed({ ...card, undone: undefined, ticks: undefined }, others),
  ];
}

/** It keeps its own frame if that is among the frames. The group's suggestion is not for those set apart. */
function narrowed(card: Card, frames: Frame[]): Card | undefined {
  const shown = frames.find(({ id }) => id === card.id) ?? frames[0];
  if (!shown) return undefined;
  const part = {
    ...card,
    ...shown,
    group: frames.length > 1 ? frames : [],
    apart: undefined,
    viewed: undefined,
    known: shown.id === card.id ? card.known : null,
  };
  return isApart(card, shown.id)
    ? { ...part, suggestion: null, suggested_class_ids: null, outcome: null }
    : part;
}
