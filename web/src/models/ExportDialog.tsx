import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { api, unwrap } from "../api/client";
import type { Model } from "../api/types";
import { isActive, useJob } from "../jobs/queries";
import { count, outward, percent, plural } from "../lib/format";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { useIsMultiLabel, useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { Why } from "../ui/Why";
import { ofModel } from "./queries";

const BESIDE_ONNX = {
  "model.safetensors": "The same model for PyTorch.",
  "README.md": "The model card: accuracy, limits and an example.",
};
type Audited = NonNullable<Model["accuracy"]>;
type InPool = Record<"service" | "exported", Audited> | null;
type OnNew = (Audited & { near_copies: number }) | null;

export function ExportDialog({ model: { number }, onClose }: { model: Model; onClose: () => void }) {
  const { id } = useProject();
  const started = useQuery({
    queryKey: ["export", id, number],
    queryFn: () =>
      unwrap(api.POST("/api/v1/projects/{project_id}/models/{number}/export", ofModel(id, number))),
    staleTime: Infinity,
    gcTime: 0,
  });
  return (
    <Dialog title={`Export model ${number}`} onClose={onClose}>
      {started.data ? <Files jobId={started.data.id} /> : !started.error && <Loading />}
      <ErrorNotice error={started.error} />
    </Dialog>
  );
}

function Files({ jobId }: { jobId: string }) {
  const { says } = useMedium();
  const job = useJob(jobId);
  if (!job || isActive(job)) return <Loading>Writing and checking the files</Loading>;
  if (job.state !== "done") return <ErrorNotice error={job.error ?? "The export was cancelled."} />;
  const inPool = job.result?.accuracy as InPool;
  const onNew = job.result?.accuracy_on_new_images as OnNew;
  return (
    <>
      <Measured inPool={inPool} onNew={onNew} />
      <ul className="list">
        {Object.entries({ "model.onnx": says.onnx, ...BESIDE_ONNX }).map(([name, about]) => (
          <li key={name}>
            <div className="grow">
              <h3>{name}</h3>
              <p className="soft small">{about}</p>
            </div>
            <a
              className="button"
              href={`/api/v1/jobs/${jobId}/files/${name}`}
              aria-label={`Download ${name}`}
              download
            >
              <Download /> Download
            </a>
          </li>
        ))}
      </ul>
    </>
  );
}

function Measured({ inPool, onNew }: { inPool: InPool; onNew: OnNew }) {
  const noun = useNoun();
  const isMultiLabel = useIsMultiLabel();
  if (!inPool) return <p>Its accuracy is not measured: answer some spot checks, and export it again.</p>;
  const { exported, service } = inPool;
  return (
    <div className="stack tight">
      {onNew ? (
        <p>
          On new {noun.many}, expect <strong>{percent(onNew.estimate, 1)}</strong> right: between{" "}
          {outward(onNew).join("% and ")}%.
          <Why>
            {onNew.near_copies > 0
              ? `${count(onNew.near_copies)} of the spot checks have a near-copy that taught the model. For this figure, it was fitted again without those copies.`
              : "No spot check has a near-copy that taught the model."}{" "}
            It holds for {noun.many} of the same kind as this pool’s.
          </Why>
        </p>
      ) : (
        <p>
          <strong>Its accuracy on new {noun.many} is not known</strong>, and may be much lower: every spot
          check has a near-copy that taught the model.
        </p>
      )}
      <p className="soft small">
        On the rest of this pool, by {plural(service.audited, "spot check")}, the exported file scores{" "}
        {percent(exported.estimate, 1)} and the model in the service {percent(service.estimate, 1)}.
        {isMultiLabel && ` ${noun.A} is right only if it gets all its classes, and no others.`}
      </p>
    </div>
  );
}
