import type { Media } from "../api/types";
import { useProject } from "../projects/queries";
import { IMAGE } from "./image/medium";
import type { Medium } from "./medium";
import { TEXT } from "./text/medium";

export const MEDIA: Record<Media, Medium> = { image: IMAGE, text: TEXT };

export function useMedium(): Medium {
  return MEDIA[useProject().media];
}
