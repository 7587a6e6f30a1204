import type { Medium } from "../media/medium";

/** Browsers cap an element's height near 17 million pixels. A taller list scrolls in proportion. */
const TALLEST = 8_000_000;
const GAP = 8;
const CAPTION = 26;
const SPARE_ROWS = 2;

export interface Layout {
  columns: number;
  height: number;
  /** The tiles to draw, and where the first row of them starts. */
  first: number;
  end: number;
  top: number;
  rowHeight: number;
}

const CELLS: Record<Medium["layout"], (width: number) => Pick<Layout, "columns" | "rowHeight">> = {
  tiles(width) {
    const columns = Math.max(2, Math.floor(width / (width < 600 ? 110 : 140)));
    const side = Math.max(1, Math.round((width - GAP * (columns - 1)) / columns));
    return { columns, rowHeight: side + CAPTION + GAP };
  },
  // Two lines beside the caption, or where the styles find no room for that, three above it.
  rows: (width) => ({ columns: 1, rowHeight: width < 640 ? 106 : 62 }),
};

export function layOut(
  layout: Medium["layout"],
  total: number,
  width: number,
  viewHeight: number,
  scrollTop: number,
): Layout {
  const { columns, rowHeight } = CELLS[layout](width);
  const whole = Math.ceil(total / columns) * rowHeight;
  const height = Math.min(whole, TALLEST);
  const scrolled = Math.min(scrollTop, Math.max(0, height - viewHeight));
  const inWhole = whole > TALLEST ? (scrolled * (whole - viewHeight)) / (height - viewHeight) : scrolled;
  const firstRow = Math.max(0, Math.floor(inWhole / rowHeight) - SPARE_ROWS);
  const endRow = Math.ceil((inWhole + viewHeight) / rowHeight) + SPARE_ROWS;
  const top = scrolled + firstRow * rowHeight - inWhole;
  return {
    columns,
    height,
    first: firstRow * columns,
    end: Math.min(total, endRow * columns),
    top,
    rowHeight,
  };
}
