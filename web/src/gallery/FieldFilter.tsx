import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Select } from "../ui/Field";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { TypedFilter } from "./TypedFilter";

interface Props {
  /** Each is NAME=VALUE. */
  chosen: string[];
  onChange: (chosen: string[]) => void;
}

export function FieldFilter({ chosen, onChange }: Props) {
  const { fields } = useProject();
  const [choosing, setChoosing] = useState(false);
  function pick(name: string, value: string) {
    onChange([...chosen.filter((pair) => !pair.startsWith(`${name}=`)), `${name}=${value}`]);
    setChoosing(false);
  }
  return (
    <>
      {fields.length > 0 && (
        <button className="button" aria-haspopup="dialog" onClick={() => setChoosing(true)}>
          Field…
        </button>
      )}
      {chosen.map((pair) => (
        <button
          key={pair}
          className="button"
          data-set
          onClick={() => onChange(chosen.filter((other) => other !== pair))}
        >
          <span className="clip">{pair.replace("=", ": ")}</span> <X aria-label="Drop this filter" />
        </button>
      ))}
      {choosing && <ValueDialog onPick={pick} onClose={() => setChoosing(false)} />}
    </>
  );
}

interface DialogProps {
  onPick: (name: string, value: string) => void;
  onClose: () => void;
}

function ValueDialog({ onPick, onClose }: DialogProps) {
  const noun = useNoun();
  const { id, fields } = useProject();
  const [name, setName] = useState(fields[0] ?? "");
  const [contains, setContains] = useState("");
  const { data, error } = useQuery({
    queryKey: ["fields", id, name, contains],
    queryFn: async () => {
      const params = { ...inProject(id), query: { name, contains } };
      return { name, ...(await unwrap(api.GET("/api/v1/projects/{project_id}/fields/values", { params }))) };
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const found = data?.name === name ? data : undefined;
  return (
    <Dialog title="Filter by a field" onClose={onClose}>
      <Select label="Field" value={name} onChange={(event) => setName(event.target.value)}>
        {fields.map((each) => (
          <option key={each} value={each}>
            {each}
          </option>
        ))}
      </Select>
      <TypedFilter
        label="Find a value"
        placeholder="Find a value"
        type="search"
        pauseMs={200}
        value={contains}
        onApply={setContains}
      />
      <ErrorNotice error={error} />
      <div className="field-values">
        {!found && !error && <Loading />}
        {found?.items.length === 0 && <p className="soft">No value holds that.</p>}
        <ul aria-label="Values">
          {found?.items.map(({ value, images }) => (
            <li key={value}>
              <button className="row" onClick={() => onPick(name, value)}>
                <span className="grow breaks">{value}</span>
                <span className="soft small numeric">{noun.count(images)}</span>
              </button>
            </li>
          ))}
        </ul>
      </div>
      {found?.more && <p className="soft small">There are more. Type a part of the one that you want.</p>}
    </Dialog>
  );
}
