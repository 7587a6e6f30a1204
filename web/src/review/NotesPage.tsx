import { useQuery } from "@tanstack/react-query";
import { Check, MessageSquareText } from "lucide-react";
import type { Note } from "../api/types";
import { count } from "../lib/format";
import { useNoun } from "../media/nouns";
import { NoteList } from "../notes/NoteList";
import { notesQuery, useSettleNotes } from "../notes/queries";
import { useIsMultiLabel, useProject } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import { Decisions } from "./Decisions";
import { LEAVE } from "./useDecisions";

interface Noted {
  id: string;
  name: string;
  label: string | null;
  isPassed: boolean;
  notes: Note[];
}

/** Those that were passed to a reviewer come first. */
function byImage({ items, total }: { items: Note[]; total: number }) {
  const images = new Map<string, Noted>();
  for (const note of items) {
    const { image_id: id, image_name: name } = note;
    const label = note.none_of_these ? "None of these" : note.label;
    const image = images.get(id) ?? { id, name, label, isPassed: false, notes: [] };
    images.set(id, { ...image, isPassed: image.isPassed || note.for_review, notes: [...image.notes, note] });
  }
  const sorted = [...images.values()].sort((a, b) => Number(b.isPassed) - Number(a.isPassed));
  return { items: sorted, total: sorted.length + total - items.length };
}

export function NotesPage() {
  const noun = useNoun();
  const query = useQuery({
    ...notesQuery(useProject().id, { settled: false, limit: 1000 }),
    select: byImage,
    refetchInterval: 5000,
    gcTime: 0,
  });
  const { classes } = useProject();
  const idsIn = (label: string | null) => {
    const names = label?.split("|") ?? [];
    return classes.filter(({ name }) => names.includes(name)).map(({ id }) => id);
  };
  const isMultiLabel = useIsMultiLabel();
  const settle = useSettleNotes();
  return (
    <Decisions
      title="Notes"
      via="dispute"
      query={query}
      error={settle.error}
      reason={({ isPassed }) =>
        isPassed ? "Passed to a reviewer. Your answer settles it" : "Someone left a note"
      }
      isShared
      kept={() => LEAVE}
      question={({ label }) => ({ label: idsIn(label) })}
      settle={({ notes }, settled) => settle.mutateAsync({ noteIds: notes.map(({ id }) => id), settled })}
      options={({ notes, label }, decide) => (
        <>
          <NoteList notes={notes} />
          <button className="suggestion kept" onClick={() => decide(LEAVE)}>
            <Check />
            <span className="grow">
              <span className="suggestion-about">{label ? "Settle, and keep the label" : "Settle"}</span>
              <span className="suggestion-name clip">
                {(isMultiLabel ? label?.replaceAll("|", " + ") : label) ?? "Without a label"}
              </span>
            </span>
            <kbd>Space</kbd>
          </button>
        </>
      )}
      progress={(done, left) => `${noun.count(done)} settled · ${count(left)} left`}
    >
      {query.data ? (
        <Empty icon={MessageSquareText} title="No note is waiting">
          {noun.A} comes here when someone leaves a note on it, or passes it to a reviewer.
        </Empty>
      ) : (
        <Loading />
      )}
    </Decisions>
  );
}
