import { useMutation } from "@tanstack/react-query";
import { Sparkles } from "lucide-react";
import { useRef } from "react";
import { postForm } from "../api/multipart";
import type { Predictions } from "../api/types";
import { percent } from "../lib/format";
import { useIsMultiLabel, useProject } from "../projects/queries";
import { Spinner } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { abstention } from "../ui/outcomes";

export function TryModel() {
  const { id } = useProject();
  const isMultiLabel = useIsMultiLabel();
  const input = useRef<HTMLInputElement>(null);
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
        <button className="button" disabled={predict.isPending} onClick={() => input.current?.click()}>
          {predict.isPending ? <Spinner /> : <Sparkles />} Try it on your images
        </button>
        <p className="soft small">They do not join the pool.</p>
      </div>
      <input
        ref={input}
        type="file"
        aria-label="Images to classify"
        multiple
        hidden
        onChange={({ target }) => {
          if (target.files?.length) predict.mutate([...target.files]);
          target.value = "";
        }}
      />
      <ErrorNotice error={predict.error} />
      {predict.data && (
        <ul className="list scrolls" aria-label="Predictions">
          {predict.data.predictions.map(({ name, labels, label, confidence, outcome }, index) => (
            <li key={index} title={abstention(outcome)?.why}>
              <span className="clip grow soft">{name}</span>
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
