import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { useLayoutEffect, useMemo, useState } from "react";
import type { Zoom } from "../medium";

const MAX_SCALE = 32;
const PAN_PIXELS = 120;

/** Wheel, pinch, drag and double click on `viewport` move its first child. Each image starts fitted. */
export function useZoom(viewport: HTMLElement | null, imageId: string | undefined): [number, Required<Zoom>] {
  const [scale, setScale] = useState(1);
  const [behavior] = useState(() => zoom<HTMLElement, unknown>().scaleExtent([1, MAX_SCALE]).duration(0));

  useLayoutEffect(() => {
    if (!viewport) return;
    const layer = select(viewport).select(":scope > *");
    const confine = () =>
      behavior.translateExtent([
        [0, 0],
        [viewport.clientWidth, viewport.clientHeight],
      ]);
    behavior.on("zoom", ({ transform: { x, y, k } }: D3ZoomEvent<HTMLElement, unknown>) => {
      layer.style("transform", k === 1 ? "none" : `translate(${x}px, ${y}px) scale(${k})`);
      setScale(k);
    });
    behavior(select(viewport));
    const observer = new ResizeObserver(confine);
    observer.observe(viewport);
    return () => observer.disconnect();
  }, [viewport, behavior]);

  const controls = useMemo<Required<Zoom>>(() => {
    const target = viewport && select(viewport);
    return {
      by: (factor) => void (target && behavior.scaleBy(target, factor)),
      pan: (x, y) => {
        if (!viewport || !target) return;
        const step = -PAN_PIXELS / zoomTransform(viewport).k;
        behavior.translateBy(target, x * step, y * step);
      },
      fit: () => {
        if (viewport && target && zoomTransform(viewport).k !== 1) behavior.transform(target, zoomIdentity);
      },
    };
  }, [viewport, behavior]);

  useLayoutEffect(() => controls.fit(), [controls, imageId]);
  return [scale, controls];
}
