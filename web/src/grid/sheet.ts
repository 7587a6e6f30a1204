import type { Label, QueueItem } from "../api/types";
import { type Answer, labelOf } from "../labeling/queue/answers";
import type { Item, Outcome } from "../media/medium";

/** What a person has said of one image: nothing, that it is wrong, what it is, or that it has the page's class. */
export type Mark = undefined | "wrong" | Answer | "ticked";

export interface Sheet {
  /** Null on a page of "none of these". */
  classId: string | null;
  items: Item[];
  marks: Record<string, Mark>;
  /** Of several labels: an image without a mark is said to lack the class, and "wrong" leaves it unknown. */
  isYesOrNo?: boolean;
  /** The image that was marked last. */
  touchedId?: string;
  /** Of its entry in the outbox, once it is confirmed. */
  key?: string;
}

export function sheetOf(classId: string | null, leased: QueueItem[], isYesOrNo: boolean): Sheet {
  const ticked = leased.filter(({ suggestion }) => isYesOrNo && suggestion);
  return {
    classId,
    items: leased.map(({ id, name, text }) => ({ id, name, text })),
    marks: Object.fromEntries(ticked.map(({ id }) => [id, "ticked"])),
    isYesOrNo,
  };
}

/** Browser storage has no room for long texts, and the server has them. */
export function storable(sheet: Sheet): Sheet {
  return { ...sheet, items: sheet.items.map(({ id, name }) => ({ id, name })) };
}

/** What became of each item's tile. */
export type Loads = Record<string, Outcome | undefined>;

/** One that is still on its way, or not scrolled to, unless the person has given up on it. */
export function firstUnseen({ items, marks }: Sheet, loads: Loads): Item | undefined {
  return items.find(({ id }) => loads[id] === undefined && marks[id] !== "wrong");
}

/** The page as it is confirmed: an image that was not shown gets no label. */
export function seen(sheet: Sheet, loads: Loads): Sheet {
  const unseen = sheet.items
    .filter(({ id }) => loads[id] !== "shown")
    .map(({ id }) => [id, "wrong"] as const);
  return { ...sheet, marks: { ...sheet.marks, ...Object.fromEntries(unseen) } };
}

/** An answer about one of several classes says nothing of the pages about the others, so those keep the images. */
export function without(sheets: Sheet[], imageIds: string[]): Sheet[] {
  return sheets
    .map((sheet) => ({
      ...sheet,
      items: sheet.items.filter(({ id }) => sheet.isYesOrNo || !imageIds.includes(id)),
    }))
    .filter(({ items }) => items.length > 0);
}

export function toggled(sheet: Sheet, imageId: string): Sheet {
  const mark = sheet.marks[imageId] ? undefined : sheet.isYesOrNo ? "ticked" : "wrong";
  return { ...sheet, marks: { ...sheet.marks, [imageId]: mark }, touchedId: imageId };
}

/** But for those that were left unknown. */
export function allTicked(sheet: Sheet, ticked: boolean): Sheet {
  const asked = sheet.items.filter(({ id }) => sheet.marks[id] !== "wrong");
  const marks = asked.map(({ id }) => [id, ticked ? "ticked" : undefined] as const);
  return { ...sheet, marks: { ...sheet.marks, ...Object.fromEntries(marks) } };
}

/** For the image in focus, or else the one that was marked last. */
export function leftUnknown(sheet: Sheet, focusId: string | undefined): Sheet {
  const imageId = focusId ?? sheet.touchedId;
  return imageId ? { ...sheet, marks: { ...sheet.marks, [imageId]: "wrong" } } : sheet;
}

/** Gives the answer to every image that is only marked wrong, or if there is none, to the one in focus. */
export function answered(sheet: Sheet, answer: Answer, focusId: string | undefined): Sheet {
  const wrong = Object.keys(sheet.marks).filter((id) => sheet.marks[id] === "wrong");
  const mark = (answer.kind === "class" ? answer.classId : null) === sheet.classId ? undefined : answer;
  const ids = wrong.length > 0 ? wrong : focusId ? [focusId] : [];
  return { ...sheet, marks: { ...sheet.marks, ...Object.fromEntries(ids.map((id) => [id, mark])) } };
}

/** An image that is only marked wrong gets no label. */
export function labelsOf({ classId, items, marks, isYesOrNo }: Sheet): Label[] {
  return items.flatMap(({ id: image_id }): Label[] => {
    const mark = marks[image_id];
    if (mark === "wrong") return [];
    if (classId && isYesOrNo) {
      const [yes, no] = mark ? [[classId], []] : [[], [classId]];
      return [{ image_id, class_ids: yes, absent_class_ids: no }];
    }
    if (!mark || mark === "ticked")
      return [classId ? { image_id, class_id: classId } : { image_id, kind: "none" }];
    return [labelOf(image_id, mark)];
  });
}
