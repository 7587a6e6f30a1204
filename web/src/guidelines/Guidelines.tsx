import { BookOpen } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { usePreference } from "../lib/usePreference";
import { useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import "./guidelines.css";

const Markdown = lazy(() => import("react-markdown"));

/** HTML in the text stays text, and no picture is fetched. */
export function GuidelinesText({ text }: { text: string }) {
  return (
    <div className="guidelines">
      <Suspense>
        <Markdown
          disallowedElements={["img"]}
          components={{
            a: ({ href, children }) => (
              <a href={href} target="_blank" rel="noreferrer">
                {children}
              </a>
            ),
          }}
        >
          {text}
        </Markdown>
      </Suspense>
    </div>
  );
}

/** Opens by itself for someone who comes to the page and has not read this wording. */
export function GuidelinesButton({ wordless }: { wordless?: boolean }) {
  const { id, guidelines, your_role } = useProject();
  const [read, setRead] = usePreference(`guidelines.${id}`, "");
  const isNew = your_role !== "admin" && guidelines !== read;
  const [open, setOpen] = useState(isNew && guidelines !== "");
  if (!guidelines) return null;
  function close() {
    setRead(guidelines);
    setOpen(false);
  }
  return (
    <>
      <button
        className={wordless ? "button quiet icon guidelines-button" : "button quiet guidelines-button"}
        aria-label="Guidelines"
        title={isNew ? "The guidelines have changed" : "Guidelines"}
        data-new={isNew || undefined}
        onClick={() => setOpen(true)}
      >
        <BookOpen /> {!wordless && "Guidelines"}
      </button>
      {open && (
        <Dialog title="Guidelines" onClose={close}>
          <GuidelinesText text={guidelines} />
          <div>
            <button className="button primary" onClick={close}>
              Got it
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
