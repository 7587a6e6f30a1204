import { useMutation } from "@tanstack/react-query";
import { postForm } from "../api/multipart";
import type { Predictions } from "../api/types";
import { percent } from "../lib/format";
import { useMedium } from "../media/media";
import { TYPED } from "../media/medium";
import { useNoun } from "../media/nouns";
import { useIsMultiLabel, useProject } from "../projects/queries";
import { ErrorNotice } from "../ui/Notice";
import { abstention } from "../ui/outcomes";

export function TryModel() {
  const [noun, medium] = [useNoun(), useMedium()];
  const { id } = useProject();
  const isMultiLabel = useIsMultiLabel();

  const predict = useMutation({
    mutationFn: (files: File[]) => {
      const form = new FormData();
      for (const file of files) form.append("files", file);
      return postForm<Predictions>(`/api/v1/projects/${id}/predict`, form);
    },
  });
  return (
    <>
      <div className="row wrap">
        <medium.Samples purpose="predict" isPending={predict.isPending} onFiles={predict.mutate} />
        <p className="soft small">{medium.says.samplesStayOut}</p>
      </div>
      <ErrorNotice error={predict.error} />
      {predict.data && (
        <ul className="list scrolls" aria-label="Predictions">
          {predict.data.predictions.map(({ name, labels, label, confidence, outcome }, index) => (
            <li key={index} title={abstention(outcome)?.why(noun)}>
              <span className="clip grow soft">{name === TYPED ? "The model says" : name}</span>
              <strong className="clip">
                {abstention(outcome)?.name ?? (isMultiLabel ? labels.join(" + ") : label)}
              </strong>
              {outcome === "class" && labels.length <= 1 && (
                <span className="badge numeric">{percent(confidence)}</span>
              )}
              {outcome === "unsure" && <span className="badge">unlike the pool</span>}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
