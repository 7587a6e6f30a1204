import { type PointerEvent, useState } from "react";

import { imageUrl } from "../api/client";
import type { Framing } from "../api/types";

export type Region = Pick<Framing, "left" | "top" | "right" | "bottom">;
type Point = [x: number, y: number];

const NARROWEST = 0.03;

function pointOf({ currentTarget, clientX, clientY }: PointerEvent): Point {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  const part = (fraction: number) => Math.round(100 * Math.min(1, Math.max(0, fraction))) / 100;
  return [part((clientX - left) / width), part((clientY - top) / height)];
}

function between([ax, ay]: Point, [bx, by]: Point): Region {
  return { left: Math.min(ax, bx), top: Math.min(ay, by), right: Math.max(ax, bx), bottom: Math.max(ay, by) };
}

interface Props {
  imageId: string;
  region: Region;
  onPick: (region: Region) => void;
}

export function RegionPicker({ imageId, region, onPick }: Props) {
  const [drag, setDrag] = useState<[from: Point, to: Point]>();
  const { left, top, right, bottom } = drag ? between(...drag) : region;
  function start(event: PointerEvent) {
    event.currentTarget.setPointerCapture(event.pointerId);
    setDrag([pointOf(event), pointOf(event)]);
  }
  function end() {
    if (drag && Math.min(right - left, bottom - top) >= NARROWEST) onPick(between(...drag));
    setDrag(undefined);
  }
  const inset = [top, 1 - right, 1 - bottom, left].map((part) => `${100 * part}%`).join(" ");
  return (
    <div
      className="region-picker"
      onPointerDown={start}
      onPointerMove={(event) => drag && setDrag([drag[0], pointOf(event)])}
      onPointerUp={end}
    >
      <img src={imageUrl(imageId, "display")} alt="An image of the pool" draggable={false} />
      <div style={{ inset }} />
    </div>
  );
}
