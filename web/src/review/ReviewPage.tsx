import { useQuery } from "@tanstack/react-query";
import { BadgeCheck, Sparkles, UserRound } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { Link } from "react-router";
import { api, imageUrl, inProject, unwrap } from "../api/client";
import { untilFresh } from "../api/freshness";
import { refresh } from "../api/queryClient";
import type { Suspect } from "../api/types";
import type { Command } from "../labeling/keys/commands";
import { useClassKeys } from "../labeling/keys/useClassKeys";
import { useCommands } from "../labeling/keys/useCommands";
import { ClassList } from "../labeling/panel/ClassList";
import { ClassSearch } from "../labeling/panel/ClassSearch";
import { percent, plural } from "../lib/format";
import { useOutbox } from "../outbox/OutboxProvider";
import { useWhenSaved } from "../outbox/useWhenSaved";
import { useProject } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import "../labeling/labeling.css";
import "../labeling/panel/panel.css";
import "../labeling/stage/stage.css";
import "./review.css";

export function ReviewPage() {
  const { id, name, classes } = useProject();
  const outbox = useOutbox();
  const keys = useClassKeys();
  const { data, error } = useQuery({
    queryKey: ["review", id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/review", { params: inProject(id) })),
    refetchInterval: untilFresh(),
    gcTime: 0,
  });
  useWhenSaved(() => void refresh("review", id));
  const [done, setDone] = useState<Suspect[]>([]);
  // Held, so that a new list never swaps the image under a finger.
  const [held, setHeld] = useState<Suspect>();
  const [seenId, setSeenId] = useState<string>();
  const doneIds = new Set(done.map((each) => each.id));
  const waiting = data?.items.filter((each) => !doneIds.has(each.id)) ?? [];
  if (!held && waiting[0]) setHeld(waiting[0]);
  const page = useRef<HTMLElement>(null);
  const search = useRef<HTMLInputElement>(null);
  const takeFocus = () => page.current?.focus({ preventScroll: true });
  useLayoutEffect(takeFocus, []);

  function decide(classId: string | null | undefined) {
    if (!held || seenId !== held.id || classId === undefined) return;
    const label = classId ? { class_id: classId } : { kind: "none" as const };
    outbox.addMany(id, [{ image_id: held.id, ...label }], `Review of ${held.name}`, "review");
    setDone([...done, held]);
    setHeld(undefined);
  }

  function undo() {
    const last = done.at(-1);
    if (!last) return;
    outbox.addMany(id, [{ image_id: last.id, kind: "retract" }], `Undo for ${last.name}`, "review");
    setDone(done.slice(0, -1));
    setHeld(last);
  }

  useCommands(keys, (command: Command) => {
    takeFocus();
    if (command.type === "class")
      decide(classes.find((each) => keys.byClassId.get(each.id) === command.key)?.id);
    if (command.type === "accept") decide(held?.suggestion.class_id);
    if (command.type === "skip") decide(held?.class_id);
    if (command.type === "none") decide(null);
    if (command.type === "undo") undo();
    if (command.type === "search" || command.type === "type") search.current?.focus();
  });

  const left = (data?.total ?? 0) - (data?.items.length ?? 0) + waiting.length;
  const upcoming = waiting.find((each) => each.id !== held?.id);
  return (
    <main ref={page} className="labeling review" tabIndex={-1}>
      <title>{`Review ${name} · fewlabels`}</title>
      <h1 className="visually-hidden">Review {name}</h1>
      <ErrorNotice error={error ?? data?.notice} />
      <section
        className="stage"
        aria-label="Image"
        data-image-id={held && seenId === held.id ? seenId : undefined}
      >
        {held ? (
          <>
            <img
              key={held.id}
              src={imageUrl(held.id, "display")}
              alt={held.name}
              onLoad={() => setSeenId(held.id)}
              onError={() => setSeenId(held.id)}
            />
            <p className="stage-chip stage-reason">The other labels contradict this one</p>
            {upcoming && <img hidden src={imageUrl(upcoming.id, "display")} alt="" />}
          </>
        ) : !data || data.stale ? (
          <Loading>Checking each label against the others</Loading>
        ) : (
          <Empty
            icon={BadgeCheck}
            title="No label looks wrong"
            actions={
              <Link className="button primary" to="..">
                See the next step
              </Link>
            }
          >
            A label comes here when a model that never saw it says otherwise.
          </Empty>
        )}
      </section>
      <section className="panel" aria-label="Answer">
        {held && (
          <>
            <button className="suggestion kept" onClick={() => decide(held.class_id)}>
              <UserRound />
              <span className="grow">
                <span className="suggestion-about">Keep the label</span>
                <span className="suggestion-name clip">{held.label}</span>
              </span>
              <kbd>Space</kbd>
            </button>
            <button className="suggestion" onClick={() => decide(held.suggestion.class_id)}>
              <Sparkles />
              <span className="grow">
                <span className="suggestion-about numeric">
                  Change it · {percent(held.suggestion.confidence)}
                </span>
                <span className="suggestion-name clip">{held.suggestion.name}</span>
              </span>
              <kbd>Enter</kbd>
            </button>
          </>
        )}
        <ClassSearch classes={classes} inputRef={search} onPick={(picked) => decide(picked.id)} action={null}>
          <ClassList
            classes={classes}
            keys={keys.byClassId}
            suggestedId={undefined}
            onPick={(picked) => decide(picked.id)}
          />
        </ClassSearch>
        <div className="panel-actions">
          <button className="button" disabled={done.length === 0} onClick={undo}>
            <kbd aria-hidden>←</kbd> Undo
          </button>
          <button className="button" disabled={!held} onClick={() => decide(null)}>
            <kbd aria-hidden>.</kbd> None of these
          </button>
        </div>
      </section>
      <p className="status-line row small soft numeric">
        {plural(done.length, "label")} reviewed · {plural(Math.max(left, held ? 1 : 0), "suspect")} left,
        worst first
      </p>
    </main>
  );
}
