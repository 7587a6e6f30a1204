import { useQuery } from "@tanstack/react-query";
import { type PointerEvent, useEffect, useRef, useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import { untilFresh } from "../api/freshness";
import type { PoolMap } from "../api/types";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";

const SIDE = 1000;
const MOST_CORNERS = 60;
const IN_LEGEND = 24;
const FIRST_COLOURS = [
  "#4269d0",
  "#efb118",
  "#ff725c",
  "#6cc5b0",
  "#3ca951",
  "#ff8ab7",
  "#a463f2",
  "#97bbf5",
  "#9c6b4e",
  "#0f7b8a",
];
type Colouring = "labels" | "predictions";
type Point = [number, number];

function colourOf(index: number): string {
  return FIRST_COLOURS[index] ?? `oklch(${index % 2 ? 62 : 75}% 0.15 ${index * 137.5})`;
}

function draw(canvas: HTMLCanvasElement, map: PoolMap, colouring: Colouring): void {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.clearRect(0, 0, SIDE, SIDE);
  const radius = Math.min(9, Math.max(2.5, 280 / Math.sqrt(map.x.length)));
  // People's labels are few, and go on top.
  const layerOf = (at: number) =>
    map[colouring][at] === -1 ? 0 : colouring === "labels" && !map.machine[at] ? 2 : 1;
  for (const at of [...map.x.keys()].sort((a, b) => layerOf(a) - layerOf(b))) {
    const layer = layerOf(at);
    pen.globalAlpha = layer === 2 ? 1 : layer === 1 && colouring === "predictions" ? 0.75 : 0.25;
    pen.fillStyle = layer === 0 ? "#8a918d" : colourOf(map[colouring][at] ?? 0);
    pen.beginPath();
    pen.arc(SIDE * (map.x[at] ?? 0), SIDE * (map.y[at] ?? 0), layer === 2 ? 1.6 * radius : radius, 0, 7);
    pen.fill();
  }
}

export function MapPanel({ lasso, onLasso }: { lasso: string; onLasso: (lasso: string | null) => void }) {
  const noun = useNoun();
  const { id, classes } = useProject();
  const { data: map, error } = useQuery({
    queryKey: ["gallery", id, "map"],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/map", { params: inProject(id) })),
    refetchInterval: untilFresh(),
  });
  const [colouring, setColouring] = useState<Colouring>("predictions");
  const [drawing, setDrawing] = useState<Point[]>();
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (canvas.current && map) draw(canvas.current, map, colouring);
  }, [map, colouring]);

  function pointOf({ currentTarget, clientX, clientY }: PointerEvent): Point {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const within = (part: number) => Math.min(1, Math.max(0, part));
    return [within((clientX - left) / width), within((clientY - top) / height)];
  }

  function close() {
    if (!drawing) return;
    const corners = drawing.filter((_, at) => at % Math.ceil(drawing.length / MOST_CORNERS) === 0);
    onLasso(
      corners.length < 3
        ? null
        : corners.flatMap((corner) => corner.map((part) => part.toFixed(3))).join(","),
    );
    setDrawing(undefined);
  }

  const names = new Map(classes.map((each) => [each.id, each.name]));
  return (
    <aside className="map-panel stack" aria-label="Map">
      <div className="segments">
        {(["predictions", "labels"] as const).map((each) => (
          <button key={each} aria-pressed={each === colouring} onClick={() => setColouring(each)}>
            By {each.slice(0, -1)}
          </button>
        ))}
      </div>
      <ErrorNotice error={error ?? map?.notice} />
      <div
        className="map"
        data-points={map?.x.length}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrawing([pointOf(event)]);
        }}
        onPointerMove={(event) => drawing && setDrawing([...drawing, pointOf(event)])}
        onPointerUp={close}
        onPointerCancel={() => setDrawing(undefined)}
      >
        <canvas ref={canvas} width={SIDE} height={SIDE} />
        <svg viewBox="0 0 1 1" aria-hidden>
          <polygon points={drawing?.join(",") ?? lasso} />
        </svg>
        {(!map || (map.stale && map.x.length === 0)) && <Loading>Laying out the pool</Loading>}
      </div>
      <p className="soft small">
        Similar {noun.many} lie close together. Draw around some to see them.
        {colouring === "labels" && map?.machine.includes(true) && " Faint dots are machine labels."}
      </p>
      <ul className="map-legend small">
        {map?.class_ids.slice(0, IN_LEGEND).map((classId, at) => (
          <li key={classId}>
            <span style={{ background: colourOf(at) }} /> {names.get(classId)}
          </li>
        ))}
      </ul>
    </aside>
  );
}
