import { useEffect, useState } from "react";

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

/** Follows `value` just after that paint, for parts of the page that should not hold it up. */
export function useAfterPaint<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), PAINT_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
