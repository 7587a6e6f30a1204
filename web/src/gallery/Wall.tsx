import { useQueries } from "@tanstack/react-query";
import { Check, Maximize2 } from "lucide-react";
import { memo, useEffect, useLayoutEffect, useRef, useState } from "react";
import { untilFresh } from "../api/freshness";
import type { PoolImage } from "../api/types";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { Small } from "../media/Small";
import { useProject } from "../projects/queries";
import { Caption } from "./Caption";
import type { Filters } from "./filters";
import { layOut } from "./layout";
import { PAGE, pageQuery } from "./queries";

/** Dragging the scrollbar passes thousands of pages, which nobody sees. */
const SETTLE_MS = 60;

interface Actions {
  onToggle: (image: PoolImage, index: number, asRange: boolean) => void;
  onOpen: (imageId: string) => void;
}

interface Props extends Actions {
  filters: Filters;
  total: number;
  selected: ReadonlySet<string>;
}

export function Wall({ filters, total, selected, ...actions }: Props) {
  const [noun, medium] = [useNoun(), useMedium()];
  const { id } = useProject();
  const scroller = useRef<HTMLDivElement>(null);
  const [[width, viewHeight], setSize] = useState([0, 0]);
  const [scrollTop, setScrollTop] = useState(0);
  useLayoutEffect(() => {
    const watcher = new ResizeObserver(
      ([entry]) => entry && setSize([entry.contentRect.width, entry.contentRect.height]),
    );
    if (scroller.current) watcher.observe(scroller.current);
    return () => watcher.disconnect();
  }, []);
  const { columns, height, first, end, top, rowHeight } = layOut(
    medium.layout,
    total,
    width,
    viewHeight,
    scrollTop,
  );

  const firstPage = Math.floor(first / PAGE);
  const lastPage = Math.floor(Math.min(total - 1, end + PAGE / 2) / PAGE);
  const [settledPage, setSettledPage] = useState(0);
  useEffect(() => {
    const timer = setTimeout(() => setSettledPage(firstPage), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [firstPage]);
  const pages = useQueries({
    queries: Array.from({ length: Math.max(0, lastPage - firstPage + 1) }, (_, at) => ({
      ...pageQuery(id, filters, firstPage + at),
      enabled: Math.abs(settledPage - firstPage) <= 1,
      refetchInterval: untilFresh(),
    })),
  });

  return (
    <div
      ref={scroller}
      className="wall"
      data-layout={medium.layout}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
    >
      <div style={{ height }}>
        <ul
          aria-label={noun.Many}
          style={{
            translate: `0 ${top}px`,
            gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
            gridAutoRows: rowHeight,
          }}
        >
          {Array.from({ length: width ? Math.max(0, end - first) : 0 }, (_, at) => {
            const index = first + at;
            const image = pages[Math.floor(index / PAGE) - firstPage]?.data?.items[index % PAGE];
            return image ? (
              <Tile
                key={index}
                image={image}
                index={index}
                selected={selected.has(image.id)}
                words={filters.words}
                {...actions}
              />
            ) : (
              <li key={index} className="tile">
                <span className="tile-blank" />
              </li>
            );
          })}
        </ul>
      </div>
    </div>
  );
}

interface TileProps extends Actions {
  image: PoolImage;
  index: number;
  selected: boolean;
  words: Filters["words"];
}

const Tile = memo(function Tile({ image, index, selected, words, onToggle, onOpen }: TileProps) {
  const title = useMedium().titleOf(image);
  return (
    <li className="tile">
      <button
        className="tile-picture"
        aria-pressed={selected}
        aria-label={title}
        title={image.name}
        onClick={(event) => onToggle(image, index, event.shiftKey)}
      >
        <Small item={image} words={words} />
        {selected && <Check className="tile-mark" />}
        {image.group !== null && <span className="tile-group badge">Group {image.group + 1}</span>}
      </button>
      <button className="tile-open button icon" aria-label={`Open ${title}`} onClick={() => onOpen(image.id)}>
        <Maximize2 />
      </button>
      <p className="tile-caption small">
        <Caption image={image} />
      </p>
    </li>
  );
});
