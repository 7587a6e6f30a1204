import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useProject, useStatus } from "../projects/queries";
import { Card } from "../ui/Card";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";

export function DeleteCard() {
  const noun = useNoun();
  const [asking, setAsking] = useState(false);
  const button = (
    <button className="button danger" onClick={() => setAsking(true)}>
      Delete the project
    </button>
  );
  return (
    <Card
      title="Delete"
      about={`Its ${noun.many}, labels and models go for good, and the space is freed.`}
      action={button}
    >
      {asking && <DeleteDialog onClose={() => setAsking(false)} />}
    </Card>
  );
}

function DeleteDialog({ onClose }: { onClose: () => void }) {
  const noun = useNoun();
  const project = useProject();
  const { id, name } = project;
  const { images, done } = useStatus() ?? project;
  const navigate = useNavigate();
  const [typed, setTyped] = useState("");
  const remove = useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/projects/{project_id}", { params: inProject(id) })),
    onSuccess: async () => {
      await navigate("/");
      await refresh("projects");
    },
  });
  return (
    <Dialog title={`Delete “${name}”?`} onClose={onClose}>
      <Form onValues={() => remove.mutate()}>
        <p>
          This deletes {noun.count(images)}, {plural(done, "label")} and every model. Only a backup can bring
          them back.
        </p>
        <Field
          label="Type the project’s name"
          autoComplete="off"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <ErrorNotice error={remove.error} />
        <div>
          <button className="button danger" disabled={typed.trim() !== name || remove.isPending}>
            Delete for good
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
