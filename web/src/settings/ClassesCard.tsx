import { Ellipsis, Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { AddClassesDialog } from "../classes/AddClassesDialog";
import { searcher } from "../classes/search";
import { useChangeClass } from "../classes/useChangeClass";
import { count } from "../lib/format";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { ClassChanges } from "./ClassChanges";
import { ClassDialog } from "./ClassDialog";
import { NameInput } from "./NameInput";

const SHOWN = 30;

export function ClassesCard() {
  const { classes } = useProject();
  const [query, setQuery] = useState("");
  const [adding, setAdding] = useState(false);
  const search = useMemo(() => searcher(classes), [classes]);
  const matches = query.trim() ? search(query) : classes;
  const rename = useChangeClass();
  const [openId, setOpenId] = useState<string>();
  const opened = classes.find((each) => each.id === openId);
  const add = (
    <button className="button" onClick={() => setAdding(true)}>
      <Plus /> Add classes
    </button>
  );
  return (
    <Card
      title="Classes"
      about={classes.length > 0 ? "Rename, describe, merge or delete a class at any time." : "None yet."}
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
            <button
              className="button quiet icon"
              aria-label={`Describe, merge or delete ${name}`}
              onClick={() => setOpenId(id)}
            >
              <Ellipsis />
            </button>
          </li>
        ))}
      </ul>
      {matches.length > SHOWN && (
        <p className="soft small">Search to reach the other {count(matches.length - SHOWN)}.</p>
      )}
      <ClassChanges />
      {opened && <ClassDialog value={opened} onClose={() => setOpenId(undefined)} />}
      {adding && <AddClassesDialog onClose={() => setAdding(false)} />}
    </Card>
  );
}
