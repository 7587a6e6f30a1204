import { type KeyboardEvent, useState } from "react";
import { useNoun } from "../media/nouns";
import { Dialog } from "../ui/Dialog";
import { TextArea } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";
import { ImageNotes } from "./NoteList";
import { useAddNote } from "./queries";

const MAX_LENGTH = 2000;

interface Props {
  imageId: string;
  onPassed: () => void;
  onClose: () => void;
}

export function NoteDialog({ imageId, onPassed, onClose }: Props) {
  const noun = useNoun();
  const [text, setText] = useState("");
  const add = useAddNote();
  const isEmpty = text.trim() === "";

  function save(for_review: boolean) {
    if (add.isPending || (isEmpty && !for_review)) return;
    const onSuccess = () => {
      if (for_review) onPassed();
      onClose();
    };
    add.mutate({ image_id: imageId, text, for_review }, { onSuccess });
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (!event.repeat) save(event.ctrlKey || event.metaKey);
  }

  return (
    <Dialog title={`Note on this ${noun.one}`} onClose={onClose} holdsText={!isEmpty}>
      <TextArea
        label="Your note"
        hint={`Reviewers and admins read it. If you pass the ${noun.one} on, one of them decides it, and you get the next.`}
        rows={3}
        maxLength={MAX_LENGTH}
        dir="auto"
        enterKeyHint="done"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <ErrorNotice error={add.error} />
      <div className="row wrap note-actions">
        <button className="button primary" disabled={isEmpty || add.isPending} onClick={() => save(false)}>
          Save the note <kbd aria-hidden>Enter</kbd>
        </button>
        <button className="button" disabled={add.isPending} onClick={() => save(true)}>
          Pass to a reviewer <kbd aria-hidden>Ctrl Enter</kbd>
        </button>
      </div>
      {/* A reviewer who labels must not be swayed by what others wrote. */}
      <ImageNotes imageId={imageId} ownOnly />
    </Dialog>
  );
}
