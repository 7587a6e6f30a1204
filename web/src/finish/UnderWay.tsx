import type { Certificate, Status } from "../api/types";
import { count, plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { Loading } from "../ui/Loading";
import { Notice } from "../ui/Notice";
import { Why } from "../ui/Why";
import { DecisionsLeft } from "./DecisionsLeft";

export function UnderWay({ certificate, status }: { certificate: Certificate; status: Status }) {
  const noun = useNoun();
  const { state, stopped, claim, audit, forecast, covered_now } = certificate;
  // The status has the number that the other pages show.
  const decisions = certificate.decisions_left === null ? null : status.decisions_left;
  const notice = status.notice && <Notice>{status.notice}</Notice>;
  if (state === "granting" || (stopped && !claim)) {
    return notice || <Loading>Giving the machine labels</Loading>;
  }
  if (decisions === null) return notice || <Loading>Working out what to ask</Loading>;
  return (
    <>
      {notice}
      <div className="forecast">
        <p className="figure">
          <DecisionsLeft decisions={decisions} />
        </p>
        <p>
          {claim
            ? `There are new ${noun.many}, or spot checks have lost their answers.`
            : `Answer the ${noun.many} as they come, and the model labels the rest at the end.`}
          {forecast?.teaching && " It is still learning, so the number may fall quickly."}
          <Why>
            People get the {noun.many} that the model doubts, which teach it, and then random spot checks of
            the others, without a suggestion. The less sure it is of {noun.a}, the likelier is a check. Each
            mistake that a check finds makes further checks more frequent, so the number can also rise.
            {audit &&
              audit.answered > 0 &&
              ` So far, ${count(audit.errors)} of ${plural(audit.answered, "spot check")} count against the model.`}
          </Why>
        </p>
      </div>
      {audit && audit.withheld > 0 && (
        <Notice>
          {plural(audit.withheld, "spot check was", "spot checks were")} skipped, removed, or answered while
          the model's guess was on show. Such checks count as mistakes of the model, which makes more work.
        </Notice>
      )}
      {!claim && (
        <p className="soft">
          {covered_now > 0
            ? `If you stopped now, the model would label ${noun.count(covered_now)}.`
            : "If you stopped now, the model would label none yet."}
        </p>
      )}
    </>
  );
}
