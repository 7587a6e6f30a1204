import { Download } from "lucide-react";
import { useProject, useStatus } from "../projects/queries";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { CertificateCard } from "./CertificateCard";
import { NewCertificate } from "./NewCertificate";
import { PoolBar } from "./PoolBar";
import { isUndecided, useCertificates } from "./queries";
import "./finish.css";

export function FinishPage() {
  const { id } = useProject();
  const status = useStatus();
  const { data: certificates, error } = useCertificates();
  const download = (
    <a className="button" href={`/api/v1/projects/${id}/export?format=csv`} download>
      <Download /> Export CSV
    </a>
  );
  const [latest, ...earlier] = certificates ?? [];
  return (
    <Page
      title="Finish the pool"
      about="The model labels what it is sure of. A random audit shows how far to trust that."
      actions={download}
      narrow
    >
      <ErrorNotice error={error} />
      {status && certificates ? (
        <>
          <PoolBar status={status} />
          {latest && <CertificateCard certificate={latest} />}
          {!certificates.some(isUndecided) && status.remaining > 0 && <NewCertificate last={latest} />}
          {earlier.map((each) => (
            <CertificateCard key={each.id} certificate={each} earlier />
          ))}
        </>
      ) : (
        <Loading />
      )}
    </Page>
  );
}
