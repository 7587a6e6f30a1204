import type { RefObject } from "react";
import type { ProjectClass } from "../api/types";
import type { ClassKeys } from "../labeling/keys/useClassKeys";
import { ClassList } from "../labeling/panel/ClassList";
import { ClassSearch } from "../labeling/panel/ClassSearch";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";

interface Props {
  keys: ClassKeys;
  search: RefObject<HTMLInputElement | null>;
  shown: ProjectClass | undefined;
  onPick: (picked: ProjectClass) => void;
}

function Classes({ keys, search, shown, onPick }: Props) {
  const { classes } = useProject();
  return (
    <ClassSearch classes={classes} keys={keys} inputRef={search} onPick={onPick}>
      <ClassList classes={classes} keys={keys} suggestedId={shown?.id} onPick={onPick} />
    </ClassSearch>
  );
}

const BY_KEYS = (
  <span className="by-keys">
    , by a click or with the arrows and <kbd>Space</kbd>
  </span>
);

/** A class is the answer for the marked images. */
export function CorrectingPanel(props: Props) {
  return (
    <>
      <p className="soft small grid-hint">
        Mark the wrong ones{BY_KEYS}. Then pick their class, or leave them for later.
      </p>
      <Classes {...props} />
    </>
  );
}

/** A class is the question of the next page. */
export function TickingPanel({ onTickAll, ...props }: Props & { onTickAll: (ticked: boolean) => void }) {
  const noun = useNoun();
  return (
    <>
      <p className="soft small grid-hint">
        Tick every {noun.one} that has {props.shown ? <strong>{props.shown.name}</strong> : "the class"}
        {BY_KEYS}. The others count as without it.
      </p>
      <div className="panel-actions">
        <button className="button" onClick={() => onTickAll(true)}>
          Tick all
        </button>
        <button className="button" onClick={() => onTickAll(false)}>
          Untick all
        </button>
      </div>
      <div className="grid-questions">
        <p className="soft small">Or ask about another class:</p>
        <Classes {...props} />
      </div>
    </>
  );
}
