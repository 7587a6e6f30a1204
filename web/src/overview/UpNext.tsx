import { useQuery } from "@tanstack/react-query";
import { api, inProject, unwrap } from "../api/client";
import type { Status } from "../api/types";
import { useNoun } from "../media/nouns";
import { Small } from "../media/Small";
import { useClassTree, useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { abstention } from "../ui/outcomes";
import { Why } from "../ui/Why";

const SHOWN = 8;

export function UpNext({ status }: { status: Status }) {
  const noun = useNoun();
  const { id } = useProject();
  const tree = useClassTree();
  const ranked = useQuery({
    queryKey: ["ranking", id],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/projects/{project_id}/queue", {
          params: { ...inProject(id), query: { limit: SHOWN } },
        }),
      ),
    refetchInterval: 3000,
  }).data?.items;
  if (!ranked?.length) return null;
  return (
    <Card
      title="Up next"
      about={
        <>
          The {noun.many} that people will be asked about first, with the model's guess for each.
          {status.model_version !== null && (
            <Why>
              The more that plausible models disagree about {noun.a}, the more its label teaches. The BALD
              score measures that, in nats. For these {noun.many} it is{" "}
              {ranked.map(({ score }) => score.toFixed(2)).join(", ")}.
            </Why>
          )}
        </>
      }
    >
      <ol className="up-next small">
        {ranked.map(({ id, text, suggestion, suggested_class_ids, outcome }) => (
          <li key={id}>
            <Small item={{ id, text }} />
            {suggestion && (
              <p className="clip">{tree.caption(suggested_class_ids ?? []) || suggestion.name}?</p>
            )}
            {!suggestion && outcome && <p className="clip">{abstention(outcome)?.name}</p>}
          </li>
        ))}
      </ol>
    </Card>
  );
}
