import type { Certificate, Status } from "../api/types";
import { ExportButton } from "../exports/ExportButton";
import { count } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useStatus } from "../projects/queries";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { CertificateCard } from "./CertificateCard";
import { NewCertificate } from "./NewCertificate";
import { PoolBar } from "./PoolBar";
import { claimInForce, coversNewImages, isUnderWay, useCertificates } from "./queries";
import "./finish.css";

export function FinishPage() {
  const status = useStatus();
  const { data: certificates, error } = useCertificates();
  return (
    <Page
      title="Finish the pool"
      about="The model labels what it is sure of. A certificate limits how often it is wrong."
      actions={<ExportButton />}
      narrow
    >
      <ErrorNotice error={error} />
      {status && certificates ? <Flow status={status} certificates={certificates} /> : <Loading />}
    </Page>
  );
}

function Flow({ status, certificates }: { status: Status; certificates: Certificate[] }) {
  const noun = useNoun();
  const [last] = certificates;
  const mayStart = !certificates.some((each) => isUnderWay(each) || coversNewImages(each));
  return (
    <>
      <div className="stack tight">
        <PoolBar status={status} />
        <Replaced status={status} certificates={certificates} />
      </div>
      {status.images === 0 && <p className="soft">Add {noun.many} first.</p>}
      {mayStart && status.remaining > 0 && <NewCertificate last={last} />}
      {certificates.map((each, at) => (
        <CertificateCard
          key={each.id}
          certificate={each}
          title={certificates.length > 1 ? `Certificate ${certificates.length - at}` : "Certificate"}
          later={certificates.slice(0, at)}
          status={status}
        />
      ))}
      {mayStart && status.remaining === 0 && status.images > 0 && (
        <details className="more">
          <summary>Will more {noun.many} arrive?</summary>
          <NewCertificate last={last} onlyForLater />
        </details>
      )}
    </>
  );
}

/** Why the bar may count fewer machine labels than the certificates do. */
function Replaced({ status, certificates }: { status: Status; certificates: Certificate[] }) {
  const noun = useNoun();
  const given = certificates.reduce((sum, each) => sum + (claimInForce(each)?.machine_labels ?? 0), 0);
  const replaced = given - status.machine_labeled;
  if (replaced <= 0 || status.certifying || certificates.some(isUnderWay)) return null;
  return (
    <p className="soft small">
      The model labeled {noun.count(given)}. Since then, {count(replaced)} of them got another answer or left
      the pool.
    </p>
  );
}
