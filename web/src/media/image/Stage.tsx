import { Eye, Grid3x3, Scan, ZoomIn, ZoomOut } from "lucide-react";
import { useImperativeHandle, useLayoutEffect, useRef, useState } from "react";
import { imageUrl } from "../../api/client";
import { Reason } from "../../labeling/stage/Reason";
import { usePreference } from "../../lib/usePreference";
import { useProject } from "../../projects/queries";
import type { StageProps } from "../medium";
import { Tool } from "../Tool";

import { useZoom } from "./useZoom";
import "./viewport.css";

/** Up to this side an image is hard to read when it is blown up, so a small copy stands beside it. */
const TINY_SIDE = 64;
/** Up to this side, smoothing turns an image to fog. */
const PIXEL_ART_SIDE = 16;
const SMALL_IMAGE_PIXELS = 560;

export function Stage({ card, content: element, zoomRef }: StageProps<HTMLImageElement>) {
  const [viewport, setViewport] = useState<HTMLElement | null>(null);
  const frame = useRef<HTMLDivElement>(null);
  const [scale, zoom] = useZoom(viewport, card.id);
  const [pixelChoice, setPixelChoice] = usePreference<boolean | null>(`pixels.${useProject().id}`, null);
  const [namedId, setNamedId] = useState<string>();
  useImperativeHandle(zoomRef, () => zoom, [zoom]);
  // The element that was decoded ahead goes in as it is; a new one with the same source would load again.
  useLayoutEffect(() => frame.current?.replaceChildren(element), [element]);

  const { naturalWidth: width, naturalHeight: height } = element;
  const side = Math.max(width, height);
  const pixels = pixelChoice ?? side <= PIXEL_ART_SIDE;
  const widest = width * Math.max(2, SMALL_IMAGE_PIXELS / side);
  const size = {
    width: `min(100cqw, ${(100 * width) / height}cqh, ${widest}px)`,
    aspectRatio: `${width} / ${height}`,
  };
  return (
    <>
      <div ref={setViewport} className="viewport" data-zoomed={scale > 1} data-pixels={pixels}>
        <div className="viewport-layer">
          <div ref={frame} className="picture" style={size} />
          {scale > 1 && Math.max(card.width, card.height) > side && (
            <img
              key={card.id}
              className="picture-full"
              style={size}
              src={imageUrl(card.id, "display", { full: true })}
              alt=""
              draggable={false}
            />
          )}
        </div>
      </div>
      <Reason card={card} />
      {side <= TINY_SIDE && scale === 1 && (
        <img className="stage-glance" src={element.src} alt="" decoding="sync" />
      )}
      {namedId === card.id && (
        <p className="stage-name stage-chip">
          {card.name} · {card.width} × {card.height}
        </p>
      )}
      <div className="stage-tools" role="group" aria-label="View">
        <Tool icon={ZoomIn} label="Zoom in" onClick={() => zoom.by(2)} />
        <Tool icon={ZoomOut} label="Zoom out" disabled={scale === 1} onClick={() => zoom.by(0.5)} />
        <Tool icon={Scan} label="Fit" disabled={scale === 1} onClick={zoom.fit} />
        <Tool
          icon={Grid3x3}
          label="Sharp pixels"
          aria-pressed={pixels}
          onClick={() => setPixelChoice(!pixels)}
        />

        <Tool
          icon={Eye}
          label="Show the file name"
          disabled={card.picked_by === "audit"}
          aria-pressed={namedId === card.id}
          onClick={() => setNamedId(namedId === card.id ? undefined : card.id)}
        />
      </div>
    </>
  );
}
