import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Shuffle } from "lucide-react";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import type { Project } from "../api/types";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Choice } from "../ui/Field";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { useProjectChanges } from "./useProjectChanges";

type Invariances = Project["invariances"];
const SWITCHES = [
  ["mirror", "Mirroring", "Turn off for digits and text."],
  ["colour", "Changes of colour and brightness", "Turn off where those tell the classes apart."],
  ["crop", "Cropping and covering", "Turn off where a small detail decides the class."],
] as const;
const ROTATIONS = [
  ["none", "None"],
  ["slight", "Slight"],
  ["any", "Any angle"],
] as const;

export function AugmentationCard() {
  const { project, change, error } = useProjectChanges();
  const { invariances } = project;
  const allow = (changes: Partial<Invariances>) => change({ invariances: { ...invariances, ...changes } });
  return (
    <Card title="What keeps a label true" about="Training distorts images, but only in these ways.">
      {SWITCHES.map(([name, label, hint]) => (
        <Choice
          key={name}
          label={label}
          hint={hint}
          checked={invariances[name]}
          onChange={(event) => allow({ [name]: event.target.checked })}
        />
      ))}
      <fieldset className="choices">
        <legend>Rotation</legend>
        <div className="segments">
          {ROTATIONS.map(([rotation, text]) => (
            <button
              key={rotation}
              aria-pressed={rotation === invariances.rotation}
              onClick={() => allow({ rotation })}
            >
              {text}
            </button>
          ))}
        </div>
        <p className="soft small">Any angle suits satellite and microscope images, which have no up.</p>
      </fieldset>
      <ErrorNotice error={error} />
      {project.images > 0 && <Preview />}
    </Card>
  );
}

function Preview() {
  const { id, invariances } = useProject();
  const [seed, setSeed] = useState(0);
  const { data: url, error } = useQuery({
    queryKey: ["preview", id, invariances, seed],
    queryFn: async () => {
      const params = { ...inProject(id), query: { seed } };
      const path = "/api/v1/projects/{project_id}/augmentation-preview";
      return dataUrl(await unwrap(api.GET(path, { params, parseAs: "blob" })));
    },
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
  return (
    <figure className="stack tight preview">
      {url ? (
        <img src={url} alt="Images of the pool, and distorted versions of them" />
      ) : (
        !error && <Loading />
      )}
      <ErrorNotice error={error} />
      <figcaption className="row">
        <p className="soft small grow">
          Each row starts with an image as it is. Would you give the rest the same label?
        </p>
        <button className="button quiet" onClick={() => setSeed(seed + 1)}>
          <Shuffle /> Others
        </button>
      </figcaption>
    </figure>
  );
}

function dataUrl(blob: Blob): Promise<string> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.readAsDataURL(blob);
  });
}
