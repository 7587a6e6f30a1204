import { useMedium } from "../../media/media";
import { useNoun } from "../../media/nouns";
import { useIsMultiLabel } from "../../projects/queries";
import { Dialog } from "../../ui/Dialog";
import { Choice } from "../../ui/Field";
import type { ClassKeys } from "./useClassKeys";
import "./keys.css";

export function KeysDialog({ keys, onClose }: { keys: ClassKeys; onClose: () => void }) {
  const [noun, medium] = [useNoun(), useMedium()];
  const isMultiLabel = useIsMultiLabel();
  const ranges = [
    { cap: "1 … 0", labels: keys.digits },
    { cap: "A … Z", labels: keys.letters },
  ];
  const rangesThat = (label: boolean) =>
    ranges.filter(({ labels }) => labels === label).map(({ cap }) => cap);
  const rows: [string, ...string[]][] = [
    [isMultiLabel ? "Tick or untick that class" : "Label with that class", ...rangesThat(true)],
    [isMultiLabel ? "Confirm what is ticked" : "Accept the suggestion", "Enter"],
    ["Find a class", ...rangesThat(false), "/"],
    ["Add the typed name as a class", "Shift Enter"],
    ["None of these", "."],
    ["Skip", "Space", "→"],
    [`Leave a note, or pass the ${noun.one} to a reviewer`, ";"],
    ["Undo, as many steps as you like", "←", "Backspace", "Ctrl Z"],
    [`In a group: the ${medium.says.member} before, the next`, "↑", "↓"],
    [`In a group: set this ${medium.says.member} apart`, ","],
    ...medium.viewKeys,
    ["This list", "?"],
  ];
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl className="key-list" tabIndex={-1}>
        {rows
          .filter((row) => row.length > 1)
          .map(([meaning, ...caps]) => (
            <div key={meaning}>
              <dt>{meaning}</dt>
              <dd>
                {caps.map((cap) => (
                  <kbd key={cap}>{cap}</kbd>
                ))}
              </dd>
            </div>
          ))}
      </dl>
      <Choice
        label="Letters are class keys"
        hint="Gives 36 classes a key of their own. Searching then starts with the slash key."
        checked={keys.letters}
        onChange={(event) => keys.setLetters(event.target.checked)}
      />
    </Dialog>
  );
}
