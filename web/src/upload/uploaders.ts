import { postForm } from "../api/multipart";
import type { Job, UploadResult } from "../api/types";
import { type Transfer, Uploader } from "./uploader";

function formOf(field: string, { files, labelsFromFolders }: Transfer): FormData {
  const form = new FormData();
  form.set("labels_from_folders", String(labelsFromFolders));
  for (const { path, file } of files) form.append(field, file, path);
  return form;
}

const uploaders = new Map<string, Uploader>();

/** Outlives the page that started it, so that labeling can begin while files are still on their way. */
export function uploaderOf(projectId: string): Uploader {
  const base = `/api/v1/projects/${projectId}`;
  const uploader =
    uploaders.get(projectId) ??
    new Uploader({
      images: async (transfer, progress) =>
        (await postForm<{ results: UploadResult[] }>(`${base}/images`, formOf("files", transfer), progress))
          .results,
      archive: async (transfer, progress) =>
        (await postForm<Job>(`${base}/archives`, formOf("file", transfer), progress)).id,
    });
  uploaders.set(projectId, uploader);
  return uploader;
}

addEventListener("beforeunload", (event) => {
  const unfinished = [...uploaders.values()].some(
    ({ state }) => state.phase === "sending" || state.phase === "paused",
  );
  if (unfinished) event.preventDefault();
});
