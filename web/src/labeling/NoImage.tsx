import { CloudOff, Hourglass, ImageOff, ImagePlus, PartyPopper, SkipForward, Users } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { useIsAdmin } from "../auth/session";
import { plural } from "../lib/format";
import { useStore } from "../lib/store";
import { useOutbox } from "../outbox/OutboxProvider";
import { useFreshStatus } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import type { LabelingQueue } from "./queue/queue";
import type { Picture } from "./stage/pictures";

interface Props {
  queue: LabelingQueue;
  picture: Picture | undefined;
  /** For when the queue has run out. */
  end: ReactNode;
}

/** What the stage says when it has no picture to show. */
export function NoImage({ queue, picture, end }: Props) {
  const { cards, exhausted, failure } = useStore(queue);
  const { pending } = useStore(useOutbox());
  const stalled = cards.length > 0 ? picture?.failure : failure;
  if (picture?.broken) {
    return (
      <Empty icon={ImageOff} title="This image cannot be shown">
        {picture.failure} Skip it to go on.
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
      Go through {plural(status.skipped, "skipped image")}
    </button>
  );
  if (status.images === 0) {
    return (
      <Empty icon={ImagePlus} title="No images yet" actions={adminLink("../images", "Add images")}>
        The first one appears here as soon as it is in the pool.
      </Empty>
    );
  }
  if (status.remaining > 0 && status.remaining <= status.missing_files && !revisit) {
    return (
      <Empty
        icon={ImageOff}
        title="The rest has no file"
        actions={adminLink("../explore?missing_file=true", "See which")}
      >
        {plural(status.remaining, "image is", "images are")} gone, damaged or changed.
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
      <Empty icon={Hourglass} title="Waiting for the next images" actions={mayBeHeld && reclaim}>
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
        {plural(status.remaining, "image is", "images are")} open in other tabs or with other people. What
        they leave comes back here.
      </Empty>
    );
  }
  if (revisit) {
    return (
      <Empty icon={SkipForward} title="Only skipped images are left" actions={revisit}>
        Every other image has an answer.
      </Empty>
    );
  }
  return (
    <Empty
      icon={PartyPopper}
      title={`Every image has an answer${status.machine_labeled > 0 ? " or a machine label" : ""}`}
      actions={
        status.machine_labeled > 0
          ? adminLink("../finish", "See the certificate")
          : adminLink("..", "See the results")
      }
    >
      Images that are added later will appear here.
    </Empty>
  );
}
