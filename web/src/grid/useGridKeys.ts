import type { RefObject } from "react";
import type { ProjectClass } from "../api/types";
import { commandFor } from "../labeling/keys/commands";
import type { ClassKeys } from "../labeling/keys/useClassKeys";
import { belongsElsewhere, useKeyDown } from "../labeling/keys/useCommands";

interface Options {
  keys: ClassKeys;
  tiles: RefObject<HTMLElement | null>;
  search: RefObject<HTMLInputElement | null>;
  pick: (picked: ProjectClass) => void;
  none: () => void;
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
export function useGridKeys({ keys, tiles, search, pick, none, confirm, undo }: Options): void {
  useKeyDown((event) => {
    if (belongsElsewhere(event, "a, button:not(.tile-picture)")) return;
    if (event.key.startsWith("Arrow") && !event.altKey && !event.metaKey) {
      event.preventDefault();
      return void (tiles.current && moveFocus(tiles.current, event.key));
    }
    const command = commandFor(event, keys.letters, keys.digits);
    if (command?.type === "type") return search.current?.focus();
    const picked = command?.type === "class" && keys.classes.get(command.key);
    const act = picked
      ? () => pick(picked)
      : { accept: confirm, undo, none, search: () => search.current?.focus() }[command?.type as string];
    if (!act) return;
    event.preventDefault();
    if (!event.repeat) act();
  });
}
