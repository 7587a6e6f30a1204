import { chosenLabelFile, isLabelFile } from "../imports/chosenFile";
import type { Selection } from "./files";
import { uploaderOf } from "./uploaders";

/** A label file on its own goes to the import, and anything else into the pool. */
export function addSelection(
  projectId: string,
  selection: Selection,
  labelsFromFolders: boolean,
  domain = "",
): void {
  const [first, ...others] = selection.files;
  if (first && others.length === 0 && isLabelFile(first.path)) chosenLabelFile.choose(projectId, first.file);
  else uploaderOf(projectId).add(selection, labelsFromFolders, domain.trim());
}
