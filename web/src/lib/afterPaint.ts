const PAINT_MS = 50;
let paintedBy = 0;

for (const input of ["keydown", "click"]) {
  addEventListener(input, () => (paintedBy = performance.now() + PAINT_MS), { capture: true });
}

/**
 * Holds a request back until what the last key or click changed is on screen.
 * The server is often on this machine, where its work would take the cores from that paint.
 */
export async function afterPaint(): Promise<void> {
  const wait = paintedBy - performance.now();
  if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
}
