import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { JobRow } from "../jobs/JobRow";
import { useJobs } from "../jobs/queries";
import { count } from "../lib/format";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { Card } from "../ui/Card";
import { Choice } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";
import { Why } from "../ui/Why";
import { useProjectChanges } from "./useProjectChanges";
import { VectorsDialog } from "./VectorsDialog";

export function EncodersCard() {
  const [noun, { says }] = [useNoun(), useMedium()];
  const { project, change, error } = useProjectChanges();
  const [uploading, setUploading] = useState(false);
  const [draft, setDraft] = useState<string[] | null>(null);
  const offered = useQuery({
    queryKey: ["encoders", project.media],
    queryFn: () => unwrap(api.GET("/api/v1/encoders", { params: { query: { media: project.media } } })),
  });
  const job = useJobs()?.find(({ kind }) => kind === "change-encoders");
  useEffect(() => {
    if (job?.state === "done") void refresh("project", project.id);
  }, [job?.id, job?.state, project.id]);

  const { encoders, next_encoders: next, vectors } = project;
  const wanted = next ?? encoders;
  const chosen = draft ?? wanted;
  const models = new Map(offered.data?.items.map((each) => [each.name, each]));
  const names = [...new Set([...models.keys(), ...encoders, ...wanted, ...(vectors ? ["vectors"] : [])])];

  function hintFor(name: string): string {
    const about =
      name === "vectors" && vectors
        ? `${vectors.name}: ${count(vectors.width)} numbers for each of ${noun.count(vectors.images)}. New ${says.samples} cannot be predicted, nor the model exported.`
        : name === "default"
          ? "This installation's default."
          : models.get(name)?.description;
    return [about, encoders.includes(name) && "In use."].filter(Boolean).join(" ");
  }
  function toggle(name: string, on: boolean): void {
    const list = on ? [...chosen, name] : chosen.filter((each) => each !== name);
    const isAsBefore = list.length === wanted.length && list.every((each) => wanted.includes(each));
    setDraft(isAsBefore ? null : list);
  }
  function apply(): void {
    change({ encoders: chosen });
    setDraft(null);
  }

  return (
    <Card
      title="Encoders"
      about={
        <>
          {says.encoders} The default suits most {noun.many}; with several, your labels decide how much each
          counts.
          <Why>
            An encoder embeds the {noun.many}: it turns each into a vector. {says.moreEncoders}
          </Why>
        </>
      }
      action={
        <button className="button" onClick={() => setUploading(true)}>
          Upload vectors
        </button>
      }
    >
      {names.map((name) => (
        <Choice
          key={name}
          label={name === "vectors" ? "Your own vectors" : models.get(name)?.model || name}
          hint={hintFor(name)}
          checked={chosen.includes(name)}
          onChange={(event) => toggle(name, event.target.checked)}
        />
      ))}
      {draft && (
        <div className="row wrap">
          <button className="button primary" disabled={draft.length === 0} onClick={apply}>
            Use these encoders
          </button>
          <span className="soft small">
            They look at the {noun.many} in the background, and labeling goes on.
          </span>
        </div>
      )}
      {next && job && job.state !== "done" && (
        <ul className="stack">
          <JobRow job={job} />
        </ul>
      )}
      <ErrorNotice error={error ?? offered.error} />
      {uploading && <VectorsDialog onClose={() => setUploading(false)} />}
    </Card>
  );
}
