import { useQuery } from "@tanstack/react-query";
import { plural } from "../lib/format";
import { useStore } from "../lib/store";
import { MEDIA } from "../media/media";
import { projectQuery } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice, Notice } from "../ui/Notice";
import type { Entry } from "./outbox";
import { useOutbox } from "./OutboxProvider";

/** An answer may be of another project than the page's, or of one that is gone. */
function Subject({ entry: { projectId, label } }: { entry: Entry }) {
  const media = useQuery({ ...projectQuery(projectId), select: (project) => project.media }).data;
  const medium = media && MEDIA[media];
  return medium && <medium.Small item={{ id: label.image_id }} />;
}

export function UnsavedDialog({ onClose }: { onClose: () => void }) {
  const outbox = useOutbox();
  const { pending, refused, failure, volatile } = useStore(outbox);
  const saved = pending.length + refused.length === 0;
  return (
    <Dialog title={saved ? "Every answer is saved" : "Answers that are not saved"} onClose={onClose}>
      {saved && (
        <p className="soft">
          If the connection drops, answers wait in this browser and are sent when it is back.
        </p>
      )}
      {pending.length > 0 && (
        <Notice>
          {failure} This browser keeps {plural(pending.length, "answer")} and goes on trying.
        </Notice>
      )}
      {volatile && (
        <ErrorNotice error="Browser storage is full or switched off. Keep this tab open until all is saved." />
      )}
      {refused.length > 0 && (
        <>
          <div className="row">
            <h3 className="grow">The server refused {plural(refused.length, "answer")}</h3>
            <button className="button" onClick={() => refused.forEach((entry) => outbox.retry(entry))}>
              Try again
            </button>
          </div>
          <ul className="list scrolls">
            {refused.map((entry) => (
              <li key={entry.key}>
                <Subject entry={entry} />
                <div className="grow">
                  <p className="clip">{entry.caption}</p>
                  <p className="soft small">{entry.refusal}</p>
                </div>
                <button className="button quiet" onClick={() => outbox.discard(entry)}>
                  Discard
                </button>
              </li>
            ))}
          </ul>
        </>
      )}
    </Dialog>
  );
}
