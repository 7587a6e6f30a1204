import { Handshake } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { ProjectClass } from "../api/types";
import { wholeAnswer } from "../classes/ticks";
import { useClassKeys } from "../labeling/keys/useClassKeys";
import { useCommands, usePageFocus } from "../labeling/keys/useCommands";
import { AnswerPanel } from "../labeling/panel/AnswerPanel";
import { ClassList } from "../labeling/panel/ClassList";
import { ClassSearch } from "../labeling/panel/ClassSearch";
import { ConfirmTicks } from "../labeling/panel/ConfirmTicks";
import { usePainted } from "../lib/afterPaint";
import { useMedium } from "../media/media";
import type { Explained } from "../media/medium";
import { useNoun } from "../media/nouns";
import { useClassTree, useIsMultiLabel, useProject } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { ErrorNotice } from "../ui/Notice";
import { type Question, useTicking } from "./ticking";
import { type Decision, LEAVE, type Listed, type Source, useDecisions } from "./useDecisions";
import "../labeling/labeling.css";
import "../labeling/stage/stage.css";
import "./review.css";

export type Decide = (decision: Decision) => void;

interface Props<Item> extends Source<Item> {
  title: string;
  error?: unknown;
  reason: (item: Item) => string;
  /** The class that the model puts forward. */
  explained?: (item: Item) => Explained | null;
  /** What Enter and Space decide, if anything. */
  accepted?: (item: Item) => Decision | undefined;
  kept?: (item: Item) => Decision;
  options: (item: Item, decide: Decide) => ReactNode;
  /** The last option, which stands for `accepted`. */
  proposal?: (item: Item, decide: Decide) => ReactNode;
  /** In a multi-label project classes are ticked, and Enter confirms them unless an untouched proposal stands. */
  question: (item: Item) => Question;
  progress: (done: number, left: number) => ReactNode;
  /** In place of an image. */
  children: ReactNode;
}

/** Goes through images that need a second look, with one key for each. */
export function Decisions<Item extends Listed>(props: Props<Item>) {
  const [noun, medium] = [useNoun(), useMedium()];
  const { title, query, error, reason, explained, accepted, kept, options, proposal, question, progress } =
    props;
  const { name, classes } = useProject();
  const [tree, isMultiLabel] = [useClassTree(), useIsMultiLabel()];
  const keys = useClassKeys();
  const decisions = useDecisions(props);
  const { item, isGone, upcoming, undo, passOver } = decisions;
  const [loaded, setLoaded] = useState<{ id: string; failed: boolean }>();
  const own = loaded?.id === item?.id ? loaded : undefined;
  const isShown = usePainted(own && !own.failed && !isGone ? own.id : undefined);
  const [page, takeFocus] = usePageFocus();
  const search = useRef<HTMLInputElement>(null);

  function decide(decision: Decision | undefined) {
    // A note may be about the very item that does not load.
    if (decision !== undefined && (isShown || (decision === LEAVE && own?.failed)))
      decisions.decide(decision);
  }

  const ticking = useTicking(item?.id, isMultiLabel && item ? question(item) : undefined);
  const toConfirm = ticking && (ticking.isEdited || !proposal) ? ticking : undefined;
  const ticked = isMultiLabel ? tree.withAncestors(ticking?.ticks ?? []) : undefined;
  const none = () => decide(isMultiLabel ? wholeAnswer(tree, []) : null);
  const accept = () => decide(toConfirm ? toConfirm.answer() : item && accepted?.(item));

  function pick(picked: ProjectClass | undefined) {
    if (!isMultiLabel) decide(picked?.id);
    else if (picked && isShown) ticking?.toggle(picked.id);
  }

  useCommands(keys, (command) => {
    takeFocus();
    if (command.type === "class") pick(keys.classes.get(command.key));
    if (command.type === "accept" && (isGone || own?.failed)) passOver();
    else if (command.type === "accept") accept();
    if (command.type === "skip") decide(item && kept?.(item));
    if (command.type === "none") none();
    if (command.type === "undo") undo();
    if (command.type === "search" || command.type === "type") search.current?.focus();
  });

  const next = (
    <button className="button primary" onClick={passOver}>
      Go on <kbd aria-hidden>Enter</kbd>
    </button>
  );
  function stage(shown: Item) {
    if (isGone)
      return (
        <Empty icon={Handshake} title="This one is settled" actions={next}>
          That happened elsewhere while it was on your screen.
        </Empty>
      );
    if (own?.failed) {
      const again = (
        <button className="button" onClick={() => setLoaded(undefined)}>
          Try again
        </button>
      );
      return (
        <Empty
          icon={medium.icons.missing}
          title={`This ${noun.one} cannot be shown`}
          actions={
            <>
              {again}
              {next}
            </>
          }
        >
          It takes no answer unseen.
        </Empty>
      );
    }
    return (
      <>
        <medium.Large
          key={shown.id}
          item={shown}
          explained={explained?.(shown)}
          onOutcome={(outcome) => setLoaded({ id: shown.id, failed: outcome === "failed" })}
        />
        <p className="stage-chip stage-reason">{reason(shown)}</p>
      </>
    );
  }

  return (
    <main ref={page} className="labeling review" data-layout={medium.layout} tabIndex={-1}>
      <title>{`${title}: ${name} · fewlabels`}</title>
      <h1 className="visually-hidden">
        {title}: {name}
      </h1>
      <ErrorNotice error={query.error ?? error} />
      <section className="stage" aria-label={noun.One} data-image-id={isShown ? item?.id : undefined}>
        {item ? stage(item) : props.children}
        {upcoming && <medium.Prefetch id={upcoming.id} />}
      </section>
      <AnswerPanel>
        {item && !isGone && options(item, decide)}
        {item &&
          !isGone &&
          (toConfirm ? (
            <ConfirmTicks
              ticks={toConfirm.ticks}
              about="Confirm what is ticked"
              isSuggested={false}
              onConfirm={accept}
            />
          ) : (
            proposal?.(item, decide)
          ))}
        <ClassSearch classes={classes} keys={keys} inputRef={search} ticked={ticked} onPick={pick}>
          <ClassList classes={classes} keys={keys} ticked={ticked} onPick={pick} />
        </ClassSearch>
        <div className="panel-actions">
          <button className="button" data-repeats disabled={decisions.doneCount === 0} onClick={undo}>
            <kbd aria-hidden>←</kbd> Undo
          </button>
          <button className="button" disabled={!item} onClick={none}>
            <kbd aria-hidden>.</kbd> None of these
          </button>
        </div>
      </AnswerPanel>
      <p className="status-line row small soft numeric">
        {progress(decisions.doneCount, decisions.leftCount)}
      </p>
    </main>
  );
}
