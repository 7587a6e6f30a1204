import type { Project } from "../api/types";
import { MEDIA } from "../media/media";
import type { Selection } from "./files";
import { uploaderOf } from "./uploaders";

export function addSelection(
  { id, media }: Project,
  selection: Selection,
  labelsFromFolders: boolean,
  domain = "",
): void {
  const rest = MEDIA[media].divert(id, selection, domain.trim());
  if (rest) uploaderOf(id).add(rest, labelsFromFolders, domain.trim());
}
