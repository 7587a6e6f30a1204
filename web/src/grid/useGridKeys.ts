import { type RefObject, useEffect, useEffectEvent } from "react";
import { commandFor } from "../labeling/keys/commands";
import type { ClassKeys } from "../labeling/keys/useClassKeys";
import { type Answer, classAnswer, NONE } from "../labeling/queue/answers";
import { useProject } from "../projects/queries";

interface Options {
  keys: ClassKeys;
  tiles: RefObject<HTMLElement | null>;
  search: RefObject<HTMLInputElement | null>;
  answer: (given: Answer) => void;
  confirm: () => void;
  undo: () => void;
}

function moveFocus(list: HTMLElement, key: string): void {
  const all = [...list.querySelectorAll<HTMLElement>("[data-tile-id]")];
  const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key] ?? 0;
  const at = all.findIndex((tile) => tile === document.activeElement);
  all[at < 0 ? 0 : at + step]?.focus();
}

/** The keys of the labeling page, but the arrows move over the tiles, and Space marks one. */
export function useGridKeys({ keys, tiles, search, answer, confirm, undo }: Options): void {
  const { classes } = useProject();
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target instanceof Element ? event.target : document.body;
    if (event.defaultPrevented || target.matches("input, select") || document.querySelector("dialog[open]"))
      return;
    if (event.key.startsWith("Arrow") && !event.altKey && !event.metaKey) {
      event.preventDefault();
      return void (tiles.current && moveFocus(tiles.current, event.key));
    }
    const command = commandFor(event, keys.letters, keys.digits);
    const picked =
      command?.type === "class" && classes.find(({ id }) => keys.byClassId.get(id) === command.key);
    if (command?.type === "type") return search.current?.focus();
    const isForButton = target.matches("a:not(.active), button:not(.tile-picture, .panel button)");
    const act =
      (picked && (() => answer(classAnswer(picked)))) ||
      {
        accept: !isForButton && confirm,
        undo,
        none: () => answer(NONE),
        search: () => search.current?.focus(),
      }[command?.type as string];
    if (!act) return;
    event.preventDefault();
    if (!event.repeat) act();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
