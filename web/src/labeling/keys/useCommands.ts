import { useEffect, useEffectEvent } from "react";
import { type Command, commandFor } from "./commands";
import type { ClassKeys } from "./useClassKeys";

const REPEATABLE = new Set<Command["type"]>(["zoom", "pan", "frame"]);

function belongsElsewhere(event: KeyboardEvent): boolean {
  if (event.defaultPrevented || event.isComposing) return true;
  if (document.querySelector("dialog[open], [popover]:popover-open")) return true;
  const target = event.target instanceof Element ? event.target : document.body;
  if (target.matches("input, textarea, select")) return true;
  const activates = event.key === "Enter" || event.key === " ";
  return activates && !event.repeat && target.matches("button, a");
}

/** Runs the labeling page's keys. A key that is held down counts once. */
export function useCommands(keys: ClassKeys, run: (command: Command) => void): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const command = belongsElsewhere(event) ? undefined : commandFor(event, keys.letters, keys.digits);
    if (!command) return;
    // A typed letter goes on to the search field, which has the focus by then.
    if (command.type !== "type") event.preventDefault();
    if (!event.repeat || REPEATABLE.has(command.type)) run(command);
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
