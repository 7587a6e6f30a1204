import { ArrowRight } from "lucide-react";
import { Link } from "react-router";
import { FieldsCard } from "../fields/FieldsCard";
import { ImportCard } from "../imports/ImportCard";
import { JobsCard } from "../jobs/JobsCard";
import { count } from "../lib/format";
import { useStore } from "../lib/store";
import { useNoun } from "../media/nouns";
import { useProject, useStatus } from "../projects/queries";
import { Page } from "../ui/Page";
import { DropZone } from "./DropZone";
import { LinkedFolderCard } from "./LinkedFolderCard";
import { RefusedFilesCard } from "./RefusedFilesCard";
import { uploaderOf } from "./uploaders";
import { UploadProgress } from "./UploadProgress";
import { WatchCard } from "./WatchCard";

export function PoolPage() {
  const noun = useNoun();
  const project = useProject();
  const uploader = uploaderOf(project.id);
  const { archives } = useStore(uploader);
  const status = useStatus();
  const filled = status !== undefined && status.images > 0;
  return (
    <Page
      title={noun.Many}
      about={
        filled
          ? `${noun.count(status.images)} in the pool, and the model has looked at ${count(status.embedded)}. It can grow at any time.`
          : "The pool can grow at any time."
      }
      actions={
        filled && (
          <Link className="button primary" to="../label">
            Start labeling <ArrowRight />
          </Link>
        )
      }
      narrow
    >
      <UploadProgress uploader={uploader} />
      <WatchCard />
      {project.in_place && <LinkedFolderCard />}
      <DropZone />
      <RefusedFilesCard uploader={uploader} />
      <ImportCard />
      {filled && <FieldsCard />}
      <JobsCard except={archives.map((archive) => archive.jobId)} />
    </Page>
  );
}
