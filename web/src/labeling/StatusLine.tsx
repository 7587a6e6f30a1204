import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { useIsAdmin } from "../auth/session";
import { FindNotice } from "../find/FindNotice";
import { DecisionsLeft } from "../finish/DecisionsLeft";
import { GuidelinesButton } from "../guidelines/Guidelines";
import { count, outward } from "../lib/format";
import { useNoun } from "../media/nouns";
import { describeOrder } from "../projects/order";
import { reportQuery, useProject, useStatus } from "../projects/queries";
import { Notice } from "../ui/Notice";

export function StatusLine({ onHelp }: { onHelp: () => void }) {
  const noun = useNoun();
  const status = useStatus();
  const isAdmin = useIsAdmin();
  return (
    <div className="status-line row small">
      {status && status.images > 0 && (
        <div className="grow">
          <p className="status-counts numeric">
            {status.decisions_left === null ? (
              <>
                <strong>{count(status.done)}</strong> of {count(status.images)} done
                {status.machine_labeled > 0 && `, ${count(status.machine_labeled)} by machine`}
              </>
            ) : (
              <DecisionsLeft decisions={status.decisions_left} />
            )}
            {isAdmin && status.decisions_left === null && <AccuracyRange />}
          </p>
          <p className="status-order soft" data-order={status.order}>
            {describeOrder(status, noun)}
          </p>
        </div>
      )}
      <GuidelinesButton wordless />
      <button className="button quiet" onClick={onHelp}>
        Keys <kbd aria-hidden>?</kbd>
      </button>
    </div>
  );
}

/** The interval alone: after a few spot checks, a single figure would promise too much. */
function AccuracyRange() {
  const accuracy = useQuery({ ...reportQuery(useProject().id), refetchInterval: 5000 }).data?.accuracy;
  if (!accuracy) return null;
  return (
    <>
      {" · "}
      <Link to=".." title="The model's estimated accuracy">
        accuracy {outward(accuracy).join("–")}%
      </Link>
    </>
  );
}

export function StatusNotice() {
  const notice = useStatus()?.notice;
  return notice ? <Notice scrolls>{notice}</Notice> : <FindNotice />;
}
