import { useRef, useState } from "react";
import { useSearchParams } from "react-router";
import { useMedium } from "../media/media";
import type { Zoom } from "../media/medium";
import { NoteDialog } from "../notes/NoteDialog";
import { useProject } from "../projects/queries";
import { useAnswering } from "./answering";
import { History } from "./History";
import type { Command } from "./keys/commands";
import { KeysDialog } from "./keys/KeysDialog";
import { useClassKeys } from "./keys/useClassKeys";
import { useCommands, usePageFocus } from "./keys/useCommands";
import { QueueEnd } from "./NoImage";
import { Actions } from "./panel/Actions";
import { AnswerPanel } from "./panel/AnswerPanel";
import { ClassPanel } from "./panel/ClassPanel";
import { FirstClasses } from "./panel/FirstClasses";
import { Suggestion } from "./panel/Suggestion";
import { SKIP } from "./queue/answers";
import { framesOf, viewedIn } from "./queue/frames";
import { useQueue } from "./queue/useQueue";
import { RefineBar, type Refined, RefineEnd, RefineLink } from "./Refining";
import { useScreen } from "./stage/screen";

import { Viewer } from "./stage/Viewer";
import { StatusLine, StatusNotice } from "./StatusLine";
import "./labeling.css";

export function RefiningPage() {
  const classId = useSearchParams()[0].get("class_id") ?? undefined;
  return <LabelingPage key={classId} refined={{ classId }} />;
}

/** An answer does not render this again: each part follows what it shows of the queue, and no more. */
export function LabelingPage({ refined }: { refined?: Refined }) {
  const medium = useMedium();
  const { name, classes } = useProject();
  const queue = useQueue(refined);
  const screen = useScreen(queue);
  const answering = useAnswering(queue, screen);
  const keys = useClassKeys();
  const [page, takeFocus] = usePageFocus();
  const zoom = useRef<Zoom>(null);
  const search = useRef<HTMLInputElement>(null);
  const [helping, setHelping] = useState(false);
  const [notedId, setNotedId] = useState<string>();

  function skip() {
    const { card, loaded } = screen.state;
    if (card && loaded?.broken) queue.skipUnseen(card.id);
    else queue.answer(SKIP);
  }

  const note = () => setNotedId(screen.state.frameId);

  function turnFrame(step: number) {
    const { card } = screen.state;
    if (!card) return;
    const frames = framesOf(card);
    const next = frames.at((frames.findIndex(({ id }) => id === viewedIn(card)) + step) % frames.length);
    if (next) queue.view(next.id);
  }

  function run(command: Command) {
    if (command.type !== "help") takeFocus();
    switch (command.type) {
      case "class": {
        const picked = keys.classes.get(command.key);
        return picked && answering.pick(picked);
      }
      case "accept":
        return answering.accept();
      case "skip":
        return skip();
      case "none":
        return classes.length > 0 ? answering.none() : undefined;
      case "undo":
        return queue.undo();
      case "note":
        return note();
      case "search":
      case "type":
        return (search.current ?? document.querySelector<HTMLElement>(".first-classes textarea"))?.focus();
      case "help":
        return setHelping(true);
      case "frame":
        return turnFrame(command.step);
      case "apart":
        return screen.state.card && queue.toggleApart(viewedIn(screen.state.card));
      case "zoom":
        return zoom.current?.by(command.factor);
      case "pan":
        return zoom.current?.pan?.(command.x, command.y);
      case "fit":
        return zoom.current?.fit?.();
    }
  }
  useCommands(keys, run);

  return (
    <main ref={page} className="labeling" data-layout={medium.layout} tabIndex={-1}>
      <title>{`Label ${name} · fewlabels`}</title>
      <h1 className="visually-hidden">Label {name}</h1>
      {refined ? <RefineBar {...refined} /> : <StatusNotice />}
      <Viewer
        queue={queue}
        screen={screen}
        zoomRef={zoom}
        takeFocus={takeFocus}
        end={refined ? <RefineEnd /> : <QueueEnd queue={queue} />}
      />
      <AnswerPanel>
        {classes.length === 0 ? (
          <FirstClasses />
        ) : (
          <>
            <Suggestion screen={screen} onAccept={answering.accept} />
            <ClassPanel
              queue={queue}
              screen={screen}
              keys={keys}
              searchRef={search}
              onPick={answering.pick}
              onNote={note}
            />
            <Actions queue={queue} onNone={answering.none} onSkip={skip} />
          </>
        )}
      </AnswerPanel>
      <History queue={queue} />
      {!refined && <RefineLink />}
      <StatusLine onHelp={() => setHelping(true)} />
      {helping && <KeysDialog keys={keys} onClose={() => setHelping(false)} />}
      {notedId && (
        <NoteDialog
          imageId={notedId}
          onPassed={() => queue.passOn(notedId)}
          onClose={() => setNotedId(undefined)}
        />
      )}
    </main>
  );
}
