import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { ProjectChanges } from "../api/types";
import { useNoun } from "../media/nouns";
import { useProject, useStatus } from "../projects/queries";
import { TaskChoice } from "../projects/TaskChoice";
import { Dialog } from "../ui/Dialog";
import { Choice } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";

export function TaskSetting() {
  const noun = useNoun();
  const { id, media, task } = useProject();
  const status = useStatus();
  const [asking, setAsking] = useState(false);
  const change = useMutation({
    mutationFn: (body: ProjectChanges) =>
      unwrap(api.PATCH("/api/v1/projects/{project_id}", { params: inProject(id), body })),
    onSuccess: () => refresh("project", id),
    onSettled: () => setAsking(false),
  });
  const hasNoAnswers = status?.done === 0 && status.skipped === 0;
  return (
    <>
      <TaskChoice
        media={media}
        task={(change.isPending && change.variables.task) || task}
        onChange={(chosen) =>
          chosen === "multi-label" && !hasNoAnswers ? setAsking(true) : change.mutate({ task: chosen })
        }
      />
      <ErrorNotice error={change.error} />
      {asking && (
        <Dialog title={`Allow several classes ${noun.a}?`} onClose={() => setAsking(false)}>
          <Form
            onValues={(value) =>
              change.mutate({
                task: "multi-label",
                other_classes: value("others") === "unknown" ? "unknown" : "absent",
              })
            }
          >
            <p>
              Every label stays. Certificates keep their machine labels, and give no more. The project cannot
              go back to one class {noun.a}.
            </p>
            <fieldset className="choices">
              <legend>Could {noun.a} that has one class so far have others too?</legend>
              <Choice
                type="radio"
                name="others"
                value="absent"
                label="No, it has that class alone"
                hint="Its label says that the other classes do not apply."
                defaultChecked
              />
              <Choice
                type="radio"
                name="others"
                value="unknown"
                label="Yes, people picked only the main one"
                hint="The other classes stay unknown, until someone refines the label."
              />
            </fieldset>
            <div className="row">
              <button type="button" className="button" onClick={() => setAsking(false)}>
                Cancel
              </button>
              <button className="button primary" disabled={change.isPending}>
                Allow several
              </button>
            </div>
          </Form>
        </Dialog>
      )}
    </>
  );
}
