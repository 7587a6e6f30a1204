import { ArrowRight, Download } from "lucide-react";
import { Link } from "react-router";
import type { Certificate, Status } from "../api/types";
import { dateTime, plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { Card } from "../ui/Card";
import { ConfirmButton } from "../ui/ConfirmButton";
import { ErrorNotice, Notice } from "../ui/Notice";
import { ClaimText, describeTarget } from "./ClaimText";
import { claimInForce, coversNewImages, useChangeCertificate, useSaveReport } from "./queries";
import { UnderWay } from "./UnderWay";

const STATES: Record<Certificate["state"], [name: string, tone: string]> = {
  preparing: ["under way", ""],
  auditing: ["under way", ""],
  granting: ["under way", ""],
  certified: ["certified", "good"],
  cancelled: ["cancelled", ""],
  revoked: ["revoked", ""],
  suspended: ["suspended", "bad"],
  qualified: ["waits for you", "machine"],
  failed: ["failed", "bad"],
};

interface Props {
  certificate: Certificate;
  title: string;
  /** The certificates that were started after it. */
  later: Certificate[];
  status: Status;
}

export function CertificateCard({ certificate, title, later, status }: Props) {
  const noun = useNoun();
  const { state, reason, ways_on, stopped, covered_now } = certificate;
  const change = useChangeCertificate(certificate);
  const report = useSaveReport(certificate);
  const claim = claimInForce(certificate);
  const shownClaim = state === "qualified" ? certificate.claim : claim;
  const isWarned = shownClaim?.clean === false;
  const [name, tone] =
    state === "certified" && isWarned ? ["certified, with a warning", "machine"] : STATES[state];
  const isAsking = state === "preparing" || state === "auditing";
  const hasLabels = claim !== null && claim.machine_labels > 0;
  const mayStopEarly = isAsking && !stopped && !claim && covered_now > 0;
  const mayCancel = state === "qualified" || (isAsking && !stopped && !claim && !mayStopEarly);
  return (
    <Card
      title={title}
      about={`${describeTarget(certificate)} · started ${dateTime(certificate.created_at)}`}
      action={<span className={`badge ${tone}`}>{name}</span>}
    >
      {(isAsking || state === "granting") && <UnderWay certificate={certificate} status={status} />}
      {reason && (isWarned ? <Notice>{reason}</Notice> : <p>{reason}</p>)}
      {shownClaim && (
        <ClaimText
          certificate={certificate}
          claim={shownClaim}
          isFollowed={later.some((each) => claimInForce(each)?.machine_labels)}
        />
      )}
      {(later.length === 0 || state === "suspended") && ways_on.length > 0 && (
        <ul className="ways-on">
          {ways_on.map((way) => (
            <li key={way}>{way}</li>
          ))}
        </ul>
      )}
      <ErrorNotice error={change.error ?? report.error} />
      <div className="certificate-actions row wrap">
        {(isAsking || state === "suspended") && (
          <Link className="button primary" to="../label">
            Go to labeling <ArrowRight />
          </Link>
        )}
        {state === "qualified" && (
          <button className="button" onClick={() => change.mutate("accept")}>
            Accept with the warning
          </button>
        )}
        {claim && (
          <button
            className={isAsking ? "button" : "button primary"}
            disabled={report.isPending}
            onClick={() => report.mutate()}
          >
            <Download /> Download the report
          </button>
        )}
        {hasLabels && (
          <Link className="button" to="../explore?source=model&order=least-sure">
            See the machine labels
          </Link>
        )}
        {mayStopEarly && (
          <ConfirmButton verb="Stop early" question="Stop early?" onConfirm={() => change.mutate("accept")}>
            You get a certificate for the {plural(covered_now, "machine label")} that the answers so far
            support. The other {noun.many} stay for people, or for another certificate.
          </ConfirmButton>
        )}
        {claim && !stopped && (isAsking || coversNewImages(certificate)) && (
          <ConfirmButton verb="Stop" question="Stop here?" onConfirm={() => change.mutate("accept")}>
            It keeps the {plural(covered_now, "machine label")} that its spot checks support, and gives no
            more.
          </ConfirmButton>
        )}
        {mayCancel && (
          <ConfirmButton
            verb="Give up"
            question="Give up this certificate?"
            onConfirm={() => change.mutate("cancel")}
          >
            People's answers stay.
            {certificate.risk !== null && " A later certificate will need somewhat more spot checks."}
          </ConfirmButton>
        )}
        {(hasLabels || state === "suspended") && (
          <ConfirmButton
            verb="Revoke"
            question="Take these machine labels back?"
            onConfirm={() => change.mutate("revoke")}
          >
            Their {noun.many} go back to the queue, and people's answers stay. To get the labels again, you
            need a new certificate with new spot checks.
          </ConfirmButton>
        )}
      </div>
    </Card>
  );
}
