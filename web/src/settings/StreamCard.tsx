import { useQuery } from "@tanstack/react-query";

import { api, inProject, unwrap } from "../api/client";
import { count } from "../lib/format";
import { useNoun } from "../media/nouns";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { ShareChoice } from "./ShareChoice";
import { useProjectChanges } from "./useProjectChanges";

const BUDGETS = [0, 0.01, 0.05, 0.1, 0.2];

/** Shown once a program has sent the project an image. */
export function StreamCard() {
  const noun = useNoun();
  const { project, change, error } = useProjectChanges();
  const { data: stream } = useQuery({
    queryKey: ["stream", project.id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/stream", { params: inProject(project.id) })),
    refetchInterval: 5000,
  });
  if (!stream?.seen) return null;
  return (
    <Card
      title="Stream"
      about={`${count(stream.queued)} of ${noun.count(stream.seen)} went to the queue so far.`}
    >
      <ShareChoice
        legend="Labeling budget"
        usual={BUDGETS}
        value={project.stream_budget}
        onChange={(share) => change({ stream_budget: share })}
      >
        People are asked about this part of the {noun.many}: first those that are unlike the pool, then those
        that would teach the model most.
      </ShareChoice>
      {stream.unsure > 0 && (
        <p className="small">
          The model was unsure of {noun.count(stream.unsure)} unlike the pool.
          {stream.unsure_dropped > 0 &&
            ` The budget had no room for ${count(stream.unsure_dropped)} of them, and those were not kept.`}
        </p>
      )}
      <ErrorNotice error={error} />
    </Card>
  );
}
