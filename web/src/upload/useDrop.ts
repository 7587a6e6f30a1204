import { useEffectEvent, useLayoutEffect, useState } from "react";

/** Takes files dropped anywhere on the page, where a near miss would make the browser open them. */
export function useDrop(onDrop: (transfer: DataTransfer) => void): boolean {
  const [hovering, setHovering] = useState(false);
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setHovering(event.type === "dragenter" || event.type === "dragover");
    if (event.type === "drop") onDrop(event.dataTransfer);
  });
  // Before the page is painted: what looks ready must take a drop.
  useLayoutEffect(() => {
    const listening = new AbortController();
    // Over a new element, the answer to `dragenter` alone decides whether a drop is taken.
    for (const type of ["dragenter", "dragover", "dragleave", "drop"] as const)
      addEventListener(type, onDrag, { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return hovering;
}
