import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { ProjectClass } from "../api/types";
import { ClassOptions } from "../classes/ClassOptions";
import { useChangeClass } from "../classes/useChangeClass";
import { useNoun } from "../media/nouns";
import { Small } from "../media/Small";
import { useClassTree, useIsMultiLabel, useProject } from "../projects/queries";
import { ConfirmButton } from "../ui/ConfirmButton";
import { Dialog } from "../ui/Dialog";
import { Choice, Select, TextArea } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import "../classes/classes.css";

export function ClassDialog({ value, onClose }: { value: ProjectClass; onClose: () => void }) {
  const noun = useNoun();
  const { id, name, description, example_ids, must_not_miss, parent_id } = value;
  const tree = useClassTree();
  const parents = tree.ordered.filter((each) => !tree.withAncestors([each.id]).has(id));
  const change = useChangeClass();
  return (
    <Dialog title={name} onClose={onClose}>
      <Form
        onValues={(field) =>
          change.mutate(
            {
              id,
              description: field("description"),
              must_not_miss: field("must_not_miss") !== "",
              // Only if it changes, since a move is refused while a certificate is under way.
              parent_id: field("parent") === (parent_id ?? "") ? undefined : field("parent") || null,
            },
            { onSuccess: onClose },
          )
        }
      >
        <TextArea
          label="Description"
          name="description"
          rows={3}
          // A merge may have made it longer.
          maxLength={Math.max(2000, description.length)}
          defaultValue={description}
        />
        <div className="class-examples">
          {example_ids.map((example) => (
            <div key={example}>
              <Small item={{ id: example }} />
              <button
                type="button"
                className="button icon"
                aria-label="Drop this example"
                onClick={() => change.mutate({ id, example_ids: example_ids.filter((e) => e !== example) })}
              >
                <X />
              </button>
            </div>
          ))}
        </div>
        <p className="soft small">
          Annotators see the description with its examples.{" "}
          <Link to={`../explore?class_id=${id}`}>Open {noun.a}</Link> of this class to make it an example.
        </p>
        <Select
          label="Parent"
          name="parent"
          hint={`${noun.A} of this class then counts for its parent too.`}
          defaultValue={parent_id ?? ""}
        >
          <option value="">None: it lies at the top</option>
          <ClassOptions classes={parents} />
        </Select>
        <Choice
          label="Must not be missed"
          hint={`A certificate then bounds how many of its ${noun.many} got another machine label.`}
          name="must_not_miss"
          defaultChecked={must_not_miss}
        />
        <ErrorNotice error={change.error} />
        <div className="row">
          <button className="button primary">Save</button>
        </div>
      </Form>
      <Retirement value={value} />
    </Dialog>
  );
}

function Retirement({ value: { id, name } }: { value: ProjectClass }) {
  const noun = useNoun();
  const project = useProject();
  const [tree, isMultiLabel] = [useClassTree(), useIsMultiLabel()];
  const others = project.classes.filter((each) => each.id !== id);
  const [intoId, setIntoId] = useState("");
  const heir = others.find((each) => each.id === intoId);
  const params = { path: { class_id: id } };
  const retire = useMutation({
    mutationFn: (into: string | null): Promise<unknown> =>
      into
        ? unwrap(api.POST("/api/v1/classes/{class_id}/merge", { params, body: { into } }))
        : unwrap(api.DELETE("/api/v1/classes/{class_id}", { params })),
    onSuccess: () => refresh("project", project.id),
  });
  return (
    <div className="class-retirement stack tight">
      <div className="row wrap">
        <select
          className="input"
          aria-label="Merge into"
          value={intoId}
          onChange={(e) => setIntoId(e.target.value)}
        >
          <option value="">Merge into…</option>
          <ClassOptions classes={others} />
        </select>
        {heir && (
          <ConfirmButton
            verb="Merge"
            question={`Merge “${name}” into “${heir.name}”?`}
            onConfirm={() => retire.mutate(heir.id)}
          >
            Its labels will count for “{heir.name}”, which also gets its description and examples. You can
            undo this here in Settings.
          </ConfirmButton>
        )}
        <span className="grow" />
        <ConfirmButton verb="Delete" question={`Delete “${name}”?`} onConfirm={() => retire.mutate(null)}>
          {isMultiLabel
            ? `Its ${noun.many} lose it, and keep their other classes.`
            : `Its ${noun.many} go back to the queue without a label.`}
          {tree.isInner(id) && " The classes under it move up a level."} You can undo this here in Settings.
        </ConfirmButton>
      </div>
      <ErrorNotice error={retire.error} />
    </div>
  );
}
