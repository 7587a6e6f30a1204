import { useMutation, useQuery } from "@tanstack/react-query";
import { ArrowRight, Check } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import type { Progress, Status } from "../api/types";
import { ExportButton } from "../exports/ExportButton";
import { DecisionsLeft } from "../finish/DecisionsLeft";
import { PoolBar } from "../finish/PoolBar";
import { count, plural } from "../lib/format";
import { useNoun, type Noun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { ErrorNotice } from "../ui/Notice";
import "./journey.css";

const stagesFor = (noun: Noun) => [
  { stage: "teach", name: "Teach", about: `Label a few ${noun.many}`, to: "label" },
  { stage: "check", name: "Check", about: "Measure, and mend labels", to: "review" },
  { stage: "finish", name: "Finish", about: "Let the model label the rest", to: "finish" },
  { stage: "export", name: "Export", about: "Take labels and model", to: "models" },
];

export function Journey({ status }: { status: Status }) {
  const { id } = useProject();
  const { data: progress, error } = useQuery({
    queryKey: ["progress", id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/progress", { params: inProject(id) })),
    refetchInterval: 2000,
  });
  const stages = stagesFor(useNoun());
  const reached = stages.findIndex(({ stage }) => stage === progress?.stage);
  return (
    <section className="card journey" aria-label="Next step">
      <ol>
        {stages.map(({ stage, name, about, to }, at) => (
          <li key={stage} aria-current={at === reached ? "step" : undefined} data-done={at < reached}>
            <Link to={to}>
              <span className="journey-mark">{at < reached ? <Check aria-label="Done" /> : at + 1}</span>
              <span>
                <strong>{name}</strong>
                <small className="soft">{about}</small>
              </span>
            </Link>
          </li>
        ))}
      </ol>
      <div className="journey-next row wrap">
        {status.decisions_left === null ? (
          <>
            <p className="grow">{progress?.advice}</p>
            {progress && <NextStep progress={progress} />}
          </>
        ) : (
          <>
            <p className="grow">
              <DecisionsLeft decisions={status.decisions_left} />. Then the model labels the rest.
            </p>
            <Link className="button primary" to="label">
              Go to labeling <ArrowRight />
            </Link>
          </>
        )}
      </div>
      <ErrorNotice error={error ?? progress?.notice} />
      <PoolBar status={status} />
    </section>
  );
}

function NextStep({ progress: { action, images, suspects, error_rate } }: { progress: Progress }) {
  const noun = useNoun();
  const { id } = useProject();
  const navigate = useNavigate();
  const request = useMutation({
    mutationFn: () =>
      unwrap(
        api.POST("/api/v1/projects/{project_id}/audits", {
          params: inProject(id),
          body: { count: images ?? 0 },
        }),
      ),
    onSuccess: () => navigate("label"),
  });
  const link = (to: string, text: string) => (
    <Link className="button primary" to={to}>
      {text} <ArrowRight />
    </Link>
  );
  switch (action) {
    case "upload":
      return link(noun.many, `Add ${noun.many}`);
    case "label":
      return link("label", images ? `Label about ${count(images)}` : "Label more");
    case "review":
      return link("review", `Review ${plural(suspects, "label")}`);
    case "certify":
      return link(error_rate ? `finish?error_rate=${error_rate}` : "finish", "Finish the pool");
    case "audit":
      return (
        <>
          <ErrorNotice error={request.error} />
          <button className="button primary" onClick={() => request.mutate()}>
            Answer {plural(images ?? 0, "spot check")} <ArrowRight />
          </button>
        </>
      );
    case "export":
      return <ExportButton primary />;
  }
}
