import { deadline, imageUrl } from "../../api/client";
import { errorFrom, ApiError, Unreachable } from "../../api/errors";
import { noteStatus } from "../../api/queryClient";
import type { Frame } from "../../api/types";

const SMALL_SIDE = 1024;
/** About the most of the window's width and height that a picture takes. */
const STAGE = { width: 0.7, height: 0.85 };

/** Shrinking a larger picture than the screen shows would cost the key press several frames. */
function displayUrl(imageId: string): string {
  const side = devicePixelRatio * Math.max(STAGE.width * innerWidth, STAGE.height * innerHeight);
  return imageUrl(imageId, "display", side <= SMALL_SIDE ? { small: true } : {});
}

/** Held as a blob, which outlasts the connection. */
export async function download({ id: imageId }: Frame): Promise<HTMLImageElement> {
  const response = await fetch(displayUrl(imageId), { signal: deadline() }).catch(() => {
    throw new Unreachable();
  });
  noteStatus(response.status);
  if (!response.ok) throw errorFrom(response.status, await response.json().catch(() => null));
  const element = new Image();
  element.alt = "The image to label";
  element.draggable = false;
  element.decoding = "sync";
  element.src = URL.createObjectURL(await response.blob());
  try {
    await element.decode();
  } catch {
    URL.revokeObjectURL(element.src);
    throw new ApiError(response.status, "This browser could not decode it.");
  }
  // For the strip of answers: cached now, it costs the key press nothing and shows without a connection.
  fetch(imageUrl(imageId, "thumbnail"), { priority: "low" })
    .then((thumbnail) => thumbnail.blob())
    .catch(() => undefined);
  return element;
}
