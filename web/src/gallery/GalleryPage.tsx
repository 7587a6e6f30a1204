import { useMutation, useQuery } from "@tanstack/react-query";
import { Map as MapIcon, SearchX } from "lucide-react";
import { useCallback, useRef, useState } from "react";
import { useSearchParams } from "react-router";
import { untilFresh } from "../api/freshness";
import type { PoolImage } from "../api/types";
import { count, plural } from "../lib/format";
import { usePreference } from "../lib/usePreference";
import { useProject } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { FilterBar } from "./FilterBar";
import { changed, type ChangeFilters, type Filters, filtersOf } from "./filters";
import { ImageDialog } from "./ImageDialog";
import { MapPanel } from "./MapPanel";
import { imagesBetween, MOST_SELECTED, pageQuery } from "./queries";
import { SelectionBar } from "./SelectionBar";
import { useBulkChanges } from "./useBulkChanges";
import { Wall } from "./Wall";
import "../ui/tiles.css";
import "./gallery.css";

const SETS = {
  "": "All",
  duplicates: "Near-duplicates",
  outliers: "Outliers",
  "none-groups": "Missing class?",
};
const WHEN_EMPTY = {
  duplicates: "No two images that pass the filters are nearly the same.",
  outliers: "None of the strangest images passes the filters.",
  unlikely: "These come from training with the flow method. None passes the filters.",
  "none-groups": "Images answered “None of these” are grouped here once three of them look alike.",
};

export function GalleryPage() {
  const { name } = useProject();
  const [address, setAddress] = useSearchParams();
  const filters = filtersOf(address);
  const change: ChangeFilters = (changes) => setAddress(changed(address, changes));
  const [showsMap, setShowsMap] = usePreference("map", false);
  const bulk = useBulkChanges();
  return (
    <main className="gallery">
      <title>{`Explore ${name} · fewlabels`}</title>
      <h1 className="visually-hidden">Explore {name}</h1>
      <div className="row">
        <div className="segments sets">
          {Object.entries(filters.set === "unlikely" ? { ...SETS, unlikely: "Unlikely" } : SETS).map(
            ([set, text]) => (
              <button key={set} aria-pressed={set === (filters.set ?? "")} onClick={() => change({ set })}>
                {text}
              </button>
            ),
          )}
        </div>
        <button
          className="button"
          aria-pressed={showsMap}
          data-set={showsMap}
          onClick={() => setShowsMap(!showsMap)}
        >
          <MapIcon /> Map
        </button>
      </div>
      <FilterBar filters={filters} change={change} />
      <div className="gallery-body">
        <Results
          key={address.toString()}
          filters={filters}
          change={change}
          bulk={bulk}
          onSimilar={(similar_to) => setAddress({ similar_to })}
        />
        {showsMap && <MapPanel lasso={filters.lasso ?? ""} onLasso={(lasso) => change({ lasso })} />}
      </div>
    </main>
  );
}

interface Props {
  filters: Filters;
  change: ChangeFilters;
  bulk: ReturnType<typeof useBulkChanges>;
  onSimilar: (imageId: string) => void;
}

function Results({ filters, change, bulk, onSimilar }: Props) {
  const { id, images } = useProject();
  const { data: page, error } = useQuery({ ...pageQuery(id, filters, 0), refetchInterval: untilFresh() });
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const [openId, setOpenId] = useState<string>();
  const anchor = useRef<number>(undefined);
  const { mutate: selectRange, error: rangeError } = useMutation({
    mutationFn: ([start, end]: [number, number]) => imagesBetween(id, filters, start, end),
    onSuccess: (found) => setSelected((before) => new Set([...before, ...found.map((image) => image.id)])),
  });
  const toggle = useCallback(
    (image: PoolImage, index: number, asRange: boolean) => {
      const from = anchor.current;
      anchor.current = index;
      if (asRange && from !== undefined)
        return selectRange([Math.min(from, index), Math.max(from, index) + 1]);
      setSelected((before) => {
        const after = new Set(before);
        if (!after.delete(image.id)) after.add(image.id);
        return after;
      });
    },
    [selectRange],
  );

  if (!page)
    return <section className="results">{error ? <ErrorNotice error={error} /> : <Loading />}</section>;
  const { total, groups, searched, stale } = page;
  return (
    <section className="results" aria-label="Results">
      <div className="results-head row small">
        <strong className="numeric">{plural(total, "image")}</strong>
        {searched !== null && searched < images && (
          <span className="soft">among the {count(searched)} embedded so far</span>
        )}
        {total > 0 && (
          <button className="link" onClick={() => selectRange([0, total])}>
            Select {total > MOST_SELECTED ? `the first ${count(MOST_SELECTED)}` : "all"}
          </button>
        )}
        <span className="grow" />
        <span role="status">{bulk.last?.text}</span>
        {bulk.last?.undo && (
          <button className="link" onClick={bulk.last.undo}>
            Undo
          </button>
        )}
      </div>
      {groups.length > 0 && (
        <div className="groups">
          {groups.map(({ group, images }) => {
            const isShown = String(filters.group) === String(group);
            return (
              <button
                key={group}
                className="button"
                data-set={isShown}
                aria-pressed={isShown}
                onClick={() => change({ group: isShown ? null : String(group) })}
              >
                Group {group + 1} <span className="soft numeric">({count(images)})</span>
              </button>
            );
          })}
        </div>
      )}
      <ErrorNotice error={error ?? rangeError ?? bulk.error ?? page.notice} />
      {total > 0 ? (
        <Wall filters={filters} total={total} selected={selected} onToggle={toggle} onOpen={setOpenId} />
      ) : stale ? (
        <Loading>Looking through the pool</Loading>
      ) : (
        <Empty icon={SearchX} title="No images here">
          {filters.set ? WHEN_EMPTY[filters.set] : "No image passes these filters."}
        </Empty>
      )}
      {selected.size > 0 && (
        <SelectionBar
          imageIds={[...selected]}
          areRemoved={filters.source === "removed"}
          bulk={bulk}
          onDone={() => setSelected(new Set())}
        />
      )}
      {openId && (
        <ImageDialog
          imageId={openId}
          onSimilar={() => onSimilar(openId)}
          onClose={() => setOpenId(undefined)}
        />
      )}
    </section>
  );
}
