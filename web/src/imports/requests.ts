import { postForm } from "../api/multipart";
import { refresh } from "../api/queryClient";
import type { components } from "../api/schema";
import type { Job, LabelImportResult } from "../api/types";
import { isReadable } from "../upload/files";

export type ImportOptions = Record<string, string | boolean | string[]>;

async function send<Result>(url: string, file: File, options: ImportOptions) {
  if (!(await isReadable(file)))
    throw new Error("The file has changed or moved since you chose it. Choose it again.");
  const form = new FormData();
  for (const [name, value] of Object.entries(options))
    for (const one of [value].flat()) if (one !== "") form.append(name, String(one));
  form.set("file", file);
  return postForm<Result>(url, form);
}

export function sendLabels(projectId: string, file: File, options: ImportOptions) {
  return send<LabelImportResult>(`/api/v1/projects/${projectId}/labels/import`, file, options);
}

export function sendFields(projectId: string, file: File, options: ImportOptions) {
  const url = `/api/v1/projects/${projectId}/fields/import`;
  return send<components["schemas"]["SidecarResult"]>(url, file, options);
}

export function sendClasses(projectId: string, file: File, options: ImportOptions) {
  const url = `/api/v1/projects/${projectId}/classes/import`;
  return send<components["schemas"]["ClassImportResult"]>(url, file, options);
}

export function sendTable(projectId: string, file: File, options: ImportOptions) {
  return send<Job>(`/api/v1/projects/${projectId}/tables`, file, options);
}

/** It has a route of its own, in place of `dry_run`. */
export function previewTable(projectId: string, file: File, options: ImportOptions) {
  const url = `/api/v1/projects/${projectId}/tables/preview`;
  return send<components["schemas"]["TablePreview"]>(url, file, { ...options, dry_run: "" });
}

export function labelsChanged(projectId: string): Promise<unknown> {
  return Promise.all(["imports", "project", "status"].map((key) => refresh(key, projectId)));
}
