import { Link } from "react-router";
import { percent } from "../lib/format";
import { useStore } from "../lib/store";
import { uploaderOf } from "./uploaders";

export function UploadBadge({ projectId }: { projectId: string }) {
  const { phase, sentBytes, totalBytes } = useStore(uploaderOf(projectId));
  if (phase !== "sending" && phase !== "paused") return null;
  return (
    <Link
      className={`badge numeric ${phase === "paused" ? "bad" : "good"}`}
      to={`/projects/${projectId}/images`}
    >
      {phase === "paused" ? "Upload paused" : `Uploading ${percent(sentBytes / (totalBytes || 1))}`}
    </Link>
  );
}
