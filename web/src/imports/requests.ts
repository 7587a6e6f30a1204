import { postForm } from "../api/multipart";
import { refresh } from "../api/queryClient";
import type { LabelImportResult } from "../api/types";
import { isReadable } from "../upload/files";

export interface ImportOptions {
  create_classes?: boolean;
  overwrite?: boolean;
  machine_labels?: boolean;
  file_column?: string;
  label_column?: string;
  sheet?: string;
  encoding?: string;
}

export async function sendLabels(
  projectId: string,
  file: File,
  options: ImportOptions & { dry_run?: boolean },
) {
  if (!(await isReadable(file)))
    throw new Error("The file has changed or moved since you chose it. Choose it again.");
  const form = new FormData();
  for (const [name, value] of Object.entries(options)) if (value !== "") form.set(name, String(value));
  form.set("file", file);
  return postForm<LabelImportResult>(`/api/v1/projects/${projectId}/labels/import`, form);
}

export function labelsChanged(projectId: string): Promise<unknown> {
  return Promise.all(["imports", "project", "status"].map((key) => refresh(key, projectId)));
}
