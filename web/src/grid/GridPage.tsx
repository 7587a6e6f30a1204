import { useQuery } from "@tanstack/react-query";
import { LayoutGrid } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { Link } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import { untilFresh } from "../api/freshness";
import type { ProjectClass } from "../api/types";
import { ClassExplanation, isExplained } from "../classes/ClassGuide";
import { GuidelinesButton } from "../guidelines/Guidelines";
import { useClassKeys } from "../labeling/keys/useClassKeys";
import { usePageFocus } from "../labeling/keys/useCommands";
import { AnswerPanel } from "../labeling/panel/AnswerPanel";
import { type Answer, classAnswer, NONE } from "../labeling/queue/answers";
import { usePainted } from "../lib/afterPaint";
import { plural } from "../lib/format";
import { useMedium } from "../media/media";
import type { Item } from "../media/medium";
import { useNoun } from "../media/nouns";
import { useClassTree, useIsMultiLabel, useProject } from "../projects/queries";
import { Dialog } from "../ui/Dialog";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import { ErrorNotice, Notice } from "../ui/Notice";
import { CorrectingPanel, TickingPanel } from "./Panels";
import {
  allTicked,
  answered,
  firstUnseen,
  labelsOf,
  leftUnknown,
  type Loads,
  seen,
  type Sheet,
  toggled,
} from "./sheet";
import { SheetChoice } from "./SheetChoice";
import { Tiles, scrollToRow } from "./Tiles";
import { useGridKeys } from "./useGridKeys";
import { useSheets, type Wanted } from "./useSheets";
import "../labeling/labeling.css";
import "../ui/tiles.css";
import "./grid.css";

export function GridPage() {
  const [noun, medium] = [useNoun(), useMedium()];
  const { id, name, classes } = useProject();
  const [tree, isMultiLabel] = [useClassTree(), useIsMultiLabel()];
  const offer = useQuery({
    queryKey: ["grid", id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/grid", { params: inProject(id) })),
    refetchInterval: untilFresh(5000),
  });
  const sheets = useSheets();
  const { sheet } = sheets;
  const [chosen, setChosen] = useState<Wanted>();
  // By the page's class: to have read a text for one question is not to have read it for the next.
  const [loadsByClass, setLoads] = useState<Record<string, Loads | undefined>>({});
  const question = sheet?.classId ?? "";
  const loads = loadsByClass[question] ?? {};
  const [opened, setOpened] = useState<Item>();
  const classKeys = useClassKeys();
  const [page] = usePageFocus();
  const tiles = useRef<HTMLUListElement>(null);
  const search = useRef<HTMLInputElement>(null);

  function choose(wanted: Wanted) {
    setChosen(wanted);
    sheets.show(wanted);
  }
  const none = { id: null, name: NONE.caption, images: offer.data?.none_of_these ?? 0, likely: 0 };
  const byId = new Map(offer.data?.items.map((each) => [each.id, each]));
  const pages = [
    ...tree.ordered.flatMap((each) => byId.get(each.id) ?? []),
    ...(none.images > 0 || chosen?.class_id === null ? [none] : []),
  ];
  const offered = pages.filter((each) => each.images > 0 || each.id === chosen?.class_id);
  const firstId = offered[0]?.id;
  const begin = useEffectEvent(
    (class_id: string | null) => !chosen && choose({ class_id, order: "most-sure" }),
  );
  useEffect(() => {
    if (firstId !== undefined) queueMicrotask(() => begin(firstId));
  }, [firstId]);
  const following = offered.find((each) => each.images > 0 && each.id !== chosen?.class_id);

  function edit(change: (before: Sheet, focusId: string | undefined) => Sheet) {
    const focusId =
      document.activeElement instanceof HTMLElement ? document.activeElement.dataset.tileId : undefined;
    sheets.edit((before) => change(before, focusId));
  }
  // A page that an undo brings back may be older than a change of the task.
  const isYesOrNo = sheet ? sheet.isYesOrNo : isMultiLabel;
  const answer = (given: Answer) => edit((before, focusId) => answered(before, given, focusId));
  function pick(picked: ProjectClass) {
    if (!isYesOrNo) answer(classAnswer(picked));
    else if (picked.id !== sheet?.classId) choose({ order: "most-sure", ...chosen, class_id: picked.id });
  }
  const neither = () => (isYesOrNo ? edit(leftUnknown) : answer(NONE));
  // There a class's key would turn the page under someone who meant to tick.
  const keys = isYesOrNo ? { ...classKeys, classes: new Map<string, ProjectClass>() } : classKeys;
  const isList = medium.layout === "rows";
  const unseen = sheet && firstUnseen(sheet, loads);
  const isPainted = usePainted(unseen ? undefined : sheet?.items[0]?.id);
  const goesOn = isList && unseen !== undefined && sheet?.items.some(({ id }) => loads[id]);
  function confirm() {
    if (isPainted) sheets.confirm(loads);
    else if (goesOn && tiles.current) scrollToRow(tiles.current, unseen.id);
  }
  useGridKeys({ keys, tiles, search, pick, none: neither, confirm, undo: sheets.undo });

  const shownId = sheet ? sheet.classId : chosen?.class_id;
  const shown = classes.find((each) => each.id === shownId);
  const shownName = shownId === null ? none.name : shown?.name;
  const panel = { keys, search, shown, onPick: pick };
  return (
    <main ref={page} className="labeling grid-page" data-layout={medium.layout} tabIndex={-1}>
      <title>{`Grid ${name} · fewlabels`}</title>
      <section className="sheet" aria-label="Page">
        {chosen && <SheetChoice pages={pages} chosen={chosen} shownId={shownId} onChoose={choose} />}
        <ErrorNotice error={sheets.error ?? offer.error ?? offer.data?.notice} />
        {sheets.leftOut > 0 && (
          <Notice>
            {noun.count(sheets.leftOut)} of your last page had been answered meanwhile. The newer answers
            stay.
          </Notice>
        )}
        {sheet ? (
          <div className="sheet-room">
            <ul ref={tiles} key={`${question} ${sheet.items[0]?.id}`} className="sheet-tiles">
              <Tiles
                sheet={sheet}
                loads={loads}
                onLoaded={(imageId, outcome) =>
                  setLoads((before) => ({
                    ...before,
                    [question]: { ...before[question], [imageId]: outcome },
                  }))
                }
                onToggle={(imageId) => sheets.edit((before) => toggled(before, imageId))}
                onOpen={isList ? setOpened : undefined}
              />
            </ul>
          </div>
        ) : sheets.isLoading || !offer.data || (offer.data.stale && !chosen) ? (
          <Loading />
        ) : (
          <Empty
            icon={LayoutGrid}
            title={shownName ? `No more ${noun.many} for “${shownName}”` : "Nothing to confirm"}
            actions={
              chosen && (sheets.error || following) ? (
                <button
                  className="button primary"
                  autoFocus
                  onClick={() =>
                    choose({
                      ...chosen,
                      class_id: following && !sheets.error ? following.id : chosen.class_id,
                    })
                  }
                >
                  {sheets.error ? "Try again" : `Go on with “${following?.name}”`}
                </button>
              ) : (
                <Link className="button primary" to="../label">
                  Label one by one
                </Link>
              )
            }
          >
            {isMultiLabel
              ? `The grid asks about one class at a time, for the ${noun.many} of which it is unknown, and that nobody else holds.`
              : `The grid shows open ${noun.many} that the model puts in one class, and that nobody else holds. Those that are unlike the rest of the pool are labeled one by one.`}
          </Empty>
        )}
      </section>
      <AnswerPanel>
        {shown && isExplained(shown) && <ClassExplanation value={shown} />}
        {isYesOrNo ? (
          <TickingPanel {...panel} onTickAll={(ticked) => edit((before) => allTicked(before, ticked))} />
        ) : (
          <CorrectingPanel {...panel} />
        )}
        <div className="panel-actions">
          <button className="button" disabled={!sheets.canUndo} onClick={sheets.undo}>
            <kbd aria-hidden>⌫</kbd> Undo page
          </button>
          <button
            className="button"
            disabled={!sheet}
            title={isYesOrNo ? `Leave the ${noun.one} that you marked last without an answer` : undefined}
            onClick={neither}
          >
            <kbd aria-hidden>.</kbd> {isYesOrNo ? "Can’t tell" : "None of these"}
          </button>
        </div>
        <button className="button primary confirm-page" disabled={!isPainted && !goesOn} onClick={confirm}>
          {goesOn ? "Read on" : "Confirm"}{" "}
          {sheet && isPainted && plural(labelsOf(seen(sheet, loads)).length, isYesOrNo ? "answer" : "label")}{" "}
          <kbd aria-hidden>Enter</kbd>
        </button>
        <div className="row grid-foot">
          <p className="soft small numeric grow">
            {isYesOrNo ? plural(sheets.labeled, "answer") : `${noun.count(sheets.labeled)} labeled`} here so
            far
          </p>
          <GuidelinesButton />
        </div>
      </AnswerPanel>
      {opened && (
        <Dialog title={`The whole ${noun.one}`} onClose={() => setOpened(undefined)}>
          <medium.Large item={opened} />
        </Dialog>
      )}
    </main>
  );
}
