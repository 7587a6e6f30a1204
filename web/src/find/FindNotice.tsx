import { useIsAdmin } from "../auth/session";
import { ClassOptions } from "../classes/ClassOptions";
import { usePreference } from "../lib/usePreference";
import { useNoun } from "../media/nouns";
import { useProject, useStatus } from "../projects/queries";
import { Notice } from "../ui/Notice";
import { useClassSearch } from "./useClassSearch";

/** On the labeling page: the search that is on, or the offer of one. */
export function FindNotice() {
  const noun = useNoun();
  const { id, classes } = useProject();
  const [status, isAdmin, change] = [useStatus(), useIsAdmin(), useClassSearch()];
  const [declined, setDeclined] = usePreference(`findDeclined.${id}`, false);
  const wanted = classes.find((each) => each.id === status?.sought_class_id);
  const dominant = classes.find((each) => each.id === status?.dominant_class_id);
  if (wanted) {
    return (
      <Notice>
        The queue is looking for more of “{wanted.name}”.{" "}
        {isAdmin && (
          <button className="link" onClick={() => change.mutate(null)}>
            Stop
          </button>
        )}
      </Notice>
    );
  }
  if (!dominant || !isAdmin || declined) return null;
  return (
    <Notice>
      <div className="row wrap">
        <p className="grow">
          Most {noun.many} seem to be “{dominant.name}”. The queue can look for a rare class instead.
        </p>
        <select
          className="input"
          aria-label="Find more of"
          value=""
          onChange={(e) => change.mutate(e.target.value)}
        >
          <option value="">Find more of…</option>
          <ClassOptions classes={classes.filter((each) => each !== dominant)} />
        </select>
        <button className="button quiet" onClick={() => setDeclined(true)}>
          Not now
        </button>
      </div>
    </Notice>
  );
}
