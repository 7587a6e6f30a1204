import { useMutation } from "@tanstack/react-query";
import { BookOpen } from "lucide-react";
import { lazy, type ReactNode, Suspense, useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import { queryClient, refresh } from "../api/queryClient";
import { projectQuery, useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Loading";
import "./guidelines.css";

const Markdown = lazy(() => import("./Markdown"));

/** The children come below the text, and not before it. */
export function GuidelinesText({ text, children }: { text: string; children?: ReactNode }) {
  return (
    <Suspense fallback={<Loading />}>
      <div className="guidelines">
        <Markdown text={text} />
      </div>
      {children}
    </Suspense>
  );
}

/** Opens by itself for someone who comes to the page and has not read this wording. */
export function GuidelinesButton({ wordless }: { wordless?: boolean }) {
  const { id, guidelines, guidelines_unread: isNew } = useProject();
  const [open, setOpen] = useState(isNew);
  const read = useMutation({
    mutationFn: () =>
      unwrap(
        api.PUT("/api/v1/projects/{project_id}/guidelines/read", {
          params: inProject(id),
          body: { guidelines },
        }),
      ),
    // At once, or the next page would open them again.
    onMutate: () =>
      queryClient.setQueryData(
        projectQuery(id).queryKey,
        (old) => old && { ...old, guidelines_unread: false },
      ),
    onSettled: () => refresh("project", id),
  });
  if (!guidelines) return null;
  function close() {
    if (isNew) read.mutate();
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
          <GuidelinesText text={guidelines}>
            <div>
              <button className="button primary" onClick={close}>
                Got it
              </button>
            </div>
          </GuidelinesText>
        </Dialog>
      )}
    </>
  );
}
