import type { Project } from "../api/types";
import { count, plural } from "../lib/format";
import { useMedium } from "../media/media";
import type { Medium } from "../media/medium";
import { useNoun, type Noun } from "../media/nouns";
import { useStatus } from "../projects/queries";
import { Card } from "../ui/Card";
import { Choice, Select } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";
import { useProjectChanges } from "./useProjectChanges";

const kindsFor = (noun: Noun, { says }: Medium) =>
  [
    ["none", "No groups", `Each ${noun.one} stands alone.`],
    ["time", "Bursts", "The same folder, taken moments apart."],
    ["field", "By a field", says.groupingFields],
    ["duplicates", "Near-duplicates", `${noun.Many} that look almost the same.`],
  ] as const;
const GAPS = [2, 10, 60, 300];

export function GroupsCard() {
  const [noun, medium] = [useNoun(), useMedium()];
  const { project, change, error } = useProjectChanges();
  const status = useStatus();
  const { grouping, fields } = project;
  const set = (changes: Partial<Project["grouping"]>) =>
    change({ grouping: { ...grouping, field: grouping.field ?? fields[0] ?? null, ...changes } });
  return (
    <Card
      title="Groups"
      about="A group is asked about once, and never both teaches and measures the model. A change draws the spot checks of accuracy anew, and sets a trained network aside."
    >
      <div className="strategies two" role="radiogroup" aria-label="Group by">
        {kindsFor(noun, medium)
          .filter(([by]) => by !== "time" || medium.hasCaptureTime)
          .map(([by, label, hint]) => (
            <Choice
              key={by}
              type="radio"
              name="grouping"
              label={label}
              hint={
                by === "field" && fields.length === 0 ? `Add fields on the ${noun.Many} page first.` : hint
              }
              disabled={by === "field" && fields.length === 0}
              checked={grouping.by === by}
              onChange={() => set({ by })}
            />
          ))}
      </div>
      {grouping.by === "time" && (
        <Select
          label="Longest pause within a burst"
          value={grouping.seconds}
          onChange={(event) => set({ seconds: Number(event.target.value) })}
        >
          {[...new Set([...GAPS, grouping.seconds])].map((seconds) => (
            <option key={seconds} value={seconds}>
              {plural(seconds, "second")}
            </option>
          ))}
        </Select>
      )}
      {grouping.by === "field" && (
        <Select
          label="Field"
          value={grouping.field ?? ""}
          onChange={(event) => set({ field: event.target.value })}
        >
          {[...new Set([...fields, grouping.field ?? ""])].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      )}
      {grouping.by !== "none" && status && (
        <p className="soft" role="status">
          {status.groups === 0
            ? "No groups found so far."
            : `${count(status.grouped)} of ${noun.count(status.images)} are in ${plural(status.groups, "group")}.`}
        </p>
      )}
      <ErrorNotice error={error} />
    </Card>
  );
}
