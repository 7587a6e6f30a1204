import { Check, CircleAlert, CloudOff, CloudUpload } from "lucide-react";
import { useState } from "react";
import { count } from "../lib/format";
import { useStore } from "../lib/store";
import type { OutboxState } from "./outbox";
import { useOutbox } from "./OutboxProvider";
import { UnsavedDialog } from "./UnsavedDialog";
import "./outbox.css";

function describe({ pending, refused, failure }: OutboxState) {
  const unsaved = `${count(pending.length)} unsaved`;
  if (refused.length > 0) {
    const text = `${count(refused.length)} refused${pending.length > 0 ? `, ${unsaved}` : ""}`;
    return { tone: "refused", Icon: CircleAlert, text };
  }
  if (pending.length === 0) return { tone: "saved", Icon: Check, text: "All saved" };
  return failure
    ? { tone: "waiting", Icon: CloudOff, text: unsaved }
    : { tone: "saving", Icon: CloudUpload, text: unsaved };
}

export function SaveState({ showWhenSaved }: { showWhenSaved: boolean }) {
  const state = useStore(useOutbox());
  const [open, setOpen] = useState(false);
  const { tone, Icon, text } = describe(state);
  return (
    <>
      {(showWhenSaved || tone !== "saved") && (
        <button className="save-state numeric" data-tone={tone} onClick={() => setOpen(true)}>
          <Icon />
          {text}
        </button>
      )}
      <span className="visually-hidden" role="status">
        {tone === "refused" && "The server refused some answers."}
        {tone === "waiting" && "Answers are waiting for the server."}
      </span>
      {open && <UnsavedDialog onClose={() => setOpen(false)} />}
    </>
  );
}
