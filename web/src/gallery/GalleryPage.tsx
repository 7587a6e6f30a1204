import { useMutation, useQuery } from "@tanstack/react-query";
import { Map as MapIcon, SearchX } from "lucide-react";
import { useCallback, useRef, useState } from "react";
import { useSearchParams } from "react-router";
import { untilFresh } from "../api/freshness";
import type { PoolImage } from "../api/types";
import { count } from "../lib/format";
import { usePreference } from "../lib/usePreference";
import { useNoun, type Noun } from "../media/nouns";
import { useProject, useStatus } from "../projects/queries";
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
const whenEmpty = (noun: Noun) => ({
  duplicates: `No two ${noun.many} that pass the filters are nearly the same.`,
  outliers: `None of the strangest ${noun.many} passes the filters.`,
  unlikely: "These come from training with the flow method. None passes the filters.",
  "none-groups": `${noun.Many} answered “None of these” are grouped here once three of them look alike.`,
});

export function GalleryPage() {
  const { name } = useProject();
  const [address, setAddress] = useSearchParams();
  const filters = filtersOf(address);
  // From the address as it is now: a typed filter is applied after a pause, in which another may change.
  const change: ChangeFilters = (changes) =>
    setAddress(changed(new URLSearchParams(location.search), changes));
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
      <ErrorNotice error={bulk.error} />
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
  const noun = useNoun();
  const { id } = useProject();
  const images = useStatus()?.images ?? 0;
  const { data: page, error } = useQuery({ ...pageQuery(id, filters, 0), refetchInterval: untilFresh() });
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const [openId, setOpenId] = useState<string>();
  const anchor = useRef<number>(undefined);
  // Between the last two that were chosen: a touch screen has no Shift key.
  const [gap, setGap] = useState<[number, number]>();
  const { mutate: selectRange, error: rangeError } = useMutation({
    mutationFn: ([start, end]: [number, number]) => imagesBetween(id, filters, start, end),
    onSuccess: (found) => setSelected((before) => new Set([...before, ...found.map((image) => image.id)])),
  });
  const toggle = useCallback(
    (image: PoolImage, index: number, asRange: boolean) => {
      const from = anchor.current;
      anchor.current = index;
      const range: [number, number] = [Math.min(from ?? index, index), Math.max(from ?? index, index) + 1];
      setGap(!asRange && range[1] - range[0] > 2 ? range : undefined);
      if (asRange && from !== undefined) return selectRange(range);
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
  const { total, groups, searched, undated, stale } = page;
  return (
    <section className="results" aria-label="Results">
      <div className="results-head row wrap small">
        <strong className="numeric">{noun.count(total)}</strong>
        {searched !== null && searched < images && (
          <span className="soft">among the {count(searched)} that the model has looked at so far</span>
        )}
        {undated > 0 && (
          <span className="soft">
            Left out: {noun.count(undated)} with no date from the camera. “Added” goes by the upload.
          </span>
        )}
        {total > 0 && (
          <button className="link" onClick={() => selectRange([0, total])}>
            Select {total > MOST_SELECTED ? `the first ${count(MOST_SELECTED)}` : "all"}
          </button>
        )}
        <span className="grow" />
        <span role="status">{bulk.text}</span>
        {bulk.undo && !bulk.isBusy && (
          <button className="link" onClick={bulk.undo}>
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
      <ErrorNotice error={error ?? rangeError ?? page.notice} />
      {total > 0 ? (
        <Wall filters={filters} total={total} selected={selected} onToggle={toggle} onOpen={setOpenId} />
      ) : stale ? (
        <Loading>Looking through the pool</Loading>
      ) : (
        <Empty icon={SearchX} title={`No ${noun.many} here`}>
          {filters.set ? whenEmpty(noun)[filters.set] : `No ${noun.one} passes these filters.`}
        </Empty>
      )}
      {selected.size > 0 && (
        <SelectionBar
          imageIds={[...selected]}
          areRemoved={filters.source === "removed"}
          bulk={bulk}
          onFillGap={gap && (() => (selectRange(gap), setGap(undefined)))}
          onDone={() => {
            setSelected(new Set());
            setGap(undefined);
            anchor.current = undefined;
          }}
        />
      )}
      {openId && (
        <ImageDialog
          imageId={openId}
          words={filters.words}
          onSimilar={() => onSimilar(openId)}
          onClose={() => setOpenId(undefined)}
        />
      )}
    </section>
  );
}
