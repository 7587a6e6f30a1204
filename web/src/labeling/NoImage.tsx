import { CloudOff, Hourglass, PartyPopper, SkipForward, Users } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { useIsAdmin } from "../auth/session";
import { plural } from "../lib/format";
import { useStore } from "../lib/store";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { useOutbox } from "../outbox/OutboxProvider";
import { useFreshStatus } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import type { LabelingQueue } from "./queue/queue";
import type { Loaded } from "./stage/contents";

interface Props {
  queue: LabelingQueue;
  loaded: Loaded | undefined;
  /** For when the queue has run out. */
  end: ReactNode;
}

/** What the stage says when it has nothing to show. */
export function NoImage({ queue, loaded, end }: Props) {
  const [noun, medium] = [useNoun(), useMedium()];
  const { cards, exhausted, failure } = useStore(queue);
  const { pending } = useStore(useOutbox());
  const stalled = cards.length > 0 ? loaded?.failure : failure;
  if (loaded?.broken) {
    return (
      <Empty icon={medium.icons.missing} title={`This ${noun.one} cannot be shown`}>
        {loaded.failure} Skip it to go on.
      </Empty>
    );
  }
  if (stalled) {
    return (
      <Empty icon={CloudOff} title="Waiting for the server">
        {stalled} Your answers are kept in this browser, and labeling goes on by itself.
      </Empty>
    );
  }
  return cards.length === 0 && exhausted && pending.length === 0 ? end : <Loading />;
}

export function QueueEnd({ queue }: { queue: LabelingQueue }) {
  const [noun, medium] = [useNoun(), useMedium()];
  const status = useFreshStatus();
  const isAdmin = useIsAdmin();
  if (!status) return <Loading />;

  const adminLink = (to: string, text: string) =>
    isAdmin && (
      <Link className="button primary" to={to}>
        {text}
      </Link>
    );
  const revisit = status.skipped > 0 && (
    <button className="button primary" onClick={() => queue.revisitSkipped()}>
      Go through {plural(status.skipped, `skipped ${noun.one}`)}
    </button>
  );
  if (status.images === 0) {
    return (
      <Empty
        icon={medium.icons.add}
        title={`No ${noun.many} yet`}
        actions={adminLink(`../${noun.many}`, `Add ${noun.many}`)}
      >
        The first one appears here as soon as it is in the pool.
      </Empty>
    );
  }
  if (status.remaining > 0 && status.remaining <= status.missing_files && !revisit) {
    return (
      <Empty
        icon={medium.icons.missing}
        title="The rest has no file"
        actions={adminLink("../explore?missing_file=true", "See which")}
      >
        {plural(status.remaining, `${noun.one} is`, `${noun.many} are`)} gone, damaged or changed.
      </Empty>
    );
  }
  const reclaim = (
    <button className="button" onClick={() => void queue.reclaim()}>
      Take back those of my other tabs
    </button>
  );
  if (status.certifying) {
    const mayBeHeld = status.decisions_left !== null && !status.model_stale;
    return (
      <Empty icon={Hourglass} title={`Waiting for the next ${noun.many}`} actions={mayBeHeld && reclaim}>
        The model is working out what to ask{mayBeHeld && ", or waits for answers from other people"}.
        Labeling goes on by itself.
      </Empty>
    );
  }
  if (status.remaining > 0) {
    return (
      <Empty
        icon={Users}
        title="The rest is taken"
        actions={
          <>
            {revisit}
            {reclaim}
          </>
        }
      >
        {plural(status.remaining, `${noun.one} is`, `${noun.many} are`)} open in other tabs or with other
        people. What they leave comes back here.
      </Empty>
    );
  }
  if (revisit) {
    return (
      <Empty icon={SkipForward} title={`Only skipped ${noun.many} are left`} actions={revisit}>
        Every other {noun.one} has an answer.
      </Empty>
    );
  }
  return (
    <Empty
      icon={PartyPopper}
      title={`Every ${noun.one} has an answer${status.machine_labeled > 0 ? " or a machine label" : ""}`}
      actions={
        status.machine_labeled > 0
          ? adminLink("../finish", "See the certificate")
          : adminLink("..", "See the results")
      }
    >
      {noun.Many} that are added later will appear here.
    </Empty>
  );
}
