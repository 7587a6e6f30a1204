import { useMutation, useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { Link } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { useNoun } from "../media/nouns";
import { Small } from "../media/Small";
import { useClassTree, useProject } from "../projects/queries";
import { ShareChoice } from "../settings/ShareChoice";
import { useProjectChanges } from "../settings/useProjectChanges";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { useAnnotators } from "./useAnnotators";

export function ChecksCard() {
  const noun = useNoun();
  const { project, change, error } = useProjectChanges();
  const team = useAnnotators().data;
  const sizes = [...new Set([2, 3, 5, project.overlap_people])].sort();
  return (
    <Card title="Checks" about="They come without a suggestion, and look like any spot check.">
      <ShareChoice
        legend="Overlap"
        usual={[0, 0.05, 0.1, 0.2, 0.5, 1]}
        value={project.overlap_share}
        onChange={(share) => change({ overlap_share: share })}
      >
        This share of the {noun.many} answered from now on goes to more people, who do not see each other’s
        answers. Reliable people count more.
        {!!team?.awaiting_overlap && ` Waiting for more people: ${noun.count(team.awaiting_overlap)}.`}
      </ShareChoice>
      {project.overlap_share > 0 && (
        <fieldset className="choices">
          <legend>People for each of them</legend>
          <div className="segments">
            {sizes.map((size) => (
              <button
                key={size}
                aria-pressed={size === project.overlap_people}
                onClick={() => change({ overlap_people: size })}
              >
                {size}
              </button>
            ))}
          </div>
        </fieldset>
      )}
      <ShareChoice
        legend="Gold questions in the queue"
        usual={[0, 0.02, 0.05, 0.1, 0.2]}
        value={project.gold_share}
        onChange={(share) => change({ gold_share: share })}
      >
        {noun.Many} whose label you vouch for; each person gets each once. There{" "}
        {team?.gold_questions === 1 ? "is" : "are"} {team?.gold_questions || "none"}. To add some, select
        labeled {noun.many} in <Link to="../explore">Explore</Link>.
      </ShareChoice>
      <GoldQuestions />
      <ErrorNotice error={error} />
    </Card>
  );
}

function GoldQuestions() {
  const { id } = useProject();
  const tree = useClassTree();
  const params = inProject(id);
  const { data, error } = useQuery({
    queryKey: ["annotators", id, "gold"],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/gold", { params })),
  });
  const remove = useMutation({
    mutationFn: (imageId: string) =>
      unwrap(
        api.POST("/api/v1/projects/{project_id}/gold/remove", { params, body: { image_ids: [imageId] } }),
      ),
    onSuccess: () => refresh("annotators", id),
  });
  return (
    <>
      <ul className="gold-questions scrolls" aria-label="Gold questions">
        {data?.items.map((gold) => (
          <li key={gold.id}>
            <Small item={gold} />
            <span className="clip small">{tree.caption(gold.class_ids) || "None of these"}</span>
            <button
              className="button icon"
              aria-label={`Stop asking about ${gold.name}`}
              onClick={() => remove.mutate(gold.id)}
            >
              <X />
            </button>
          </li>
        ))}
      </ul>
      <ErrorNotice error={error ?? remove.error} />
    </>
  );
}
