import { type ReactNode, type Ref, useLayoutEffect } from "react";
import { oncePainted } from "../../lib/afterPaint";
import { useSelected, useStore } from "../../lib/store";
import { useMedium } from "../../media/media";
import type { Zoom } from "../../media/medium";
import { useNoun } from "../../media/nouns";
import { NoImage } from "../NoImage";
import { framesOf } from "../queue/frames";
import type { LabelingQueue } from "../queue/queue";
import { Filmstrip } from "./Filmstrip";
import { type Screen, visibleCard } from "./screen";

import "./stage.css";

interface Props {
  queue: LabelingQueue;
  screen: Screen;
  zoomRef: Ref<Zoom>;
  takeFocus: () => void;
  /** For when the queue has run out. */
  end: ReactNode;
}

/** Shows the current image, and tells the queue once it has been painted. */
export function Viewer({ queue, screen, zoomRef, takeFocus, end }: Props) {
  const medium = useMedium();
  const state = useStore(screen);
  const { card, frameId, loaded } = state;
  const visible = visibleCard(state);
  const frames = card ? framesOf(card) : [];
  useLayoutEffect(() => visible && oncePainted(() => queue.markShown(visible.id)), [queue, visible]);
  useLayoutEffect(() => queue.markFrameOnScreen(frameId), [queue, frameId]);
  return (
    <Section queue={queue}>
      {visible ? (
        <medium.Stage
          card={{ ...visible, ...frames.find(({ id }) => id === frameId) }}
          content={loaded?.content}
          zoomRef={zoomRef}
        />
      ) : (
        <NoImage queue={queue} loaded={loaded} end={end} />
      )}
      {card && frames.length > 1 && (
        <Filmstrip
          card={card}
          onView={(id) => (queue.view(id), takeFocus())}
          onToggle={(id) => (queue.toggleApart(id), takeFocus())}
        />
      )}
    </Section>
  );
}

/** Apart, so that marking the image as shown renders nothing inside again. */
function Section({ queue, children }: { queue: LabelingQueue; children: ReactNode }) {
  const noun = useNoun();
  return (
    <section
      className="stage"
      aria-label={noun.One}
      data-image-id={useSelected(queue, (state) => state.shownId)}
    >
      {children}
    </section>
  );
}
