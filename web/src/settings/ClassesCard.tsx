import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { ProjectClass } from "../api/types";
import { AddClassesDialog } from "../classes/AddClassesDialog";
import { searcher } from "../classes/search";
import { count } from "../lib/format";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { NameInput } from "./NameInput";

const SHOWN = 30;

export function ClassesCard() {
  const project = useProject();
  const { classes } = project;
  const [query, setQuery] = useState("");
  const [adding, setAdding] = useState(false);
  const search = useMemo(() => searcher(classes), [classes]);
  const matches = query.trim() ? search(query) : classes;
  const rename = useMutation({
    mutationFn: ({ id, name }: ProjectClass) =>
      unwrap(api.PATCH("/api/v1/classes/{class_id}", { params: { path: { class_id: id } }, body: { name } })),
    onSuccess: () => refresh("project", project.id),
  });
  const add = (
    <button className="button" onClick={() => setAdding(true)}>
      <Plus /> Add classes
    </button>
  );
  return (
    <Card
      title="Classes"
      about={classes.length > 0 ? "Edit a name to rename the class. Its labels stay." : "None yet."}
      action={add}
    >
      {classes.length > SHOWN && (
        <input
          className="input"
          type="search"
          aria-label="Find a class"
          placeholder={`Find among ${count(classes.length)} classes`}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
      )}
      <ErrorNotice error={rename.error} />
      <ul className="class-names">
        {matches.slice(0, SHOWN).map(({ id, name }) => (
          <li key={id}>
            <NameInput
              label={`Name of ${name}`}
              name={name}
              onRename={(renamed) => rename.mutate({ id, name: renamed })}
            />
          </li>
        ))}
      </ul>
      {matches.length > SHOWN && (
        <p className="soft small">Search to reach the other {count(matches.length - SHOWN)}.</p>
      )}
      {adding && <AddClassesDialog onClose={() => setAdding(false)} />}
    </Card>
  );
}
