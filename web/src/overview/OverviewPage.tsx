import { useQuery } from "@tanstack/react-query";
import { ArrowRight } from "lucide-react";
import { Link } from "react-router";
import { ExportButton } from "../exports/ExportButton";
import { FindCard } from "../find/FindCard";
import { JobsCard } from "../jobs/JobsCard";
import { RefineNotice } from "../labeling/Refining";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { reportQuery, useProject, useStatus } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { AccuracyCard } from "./AccuracyCard";
import { BreakdownCard } from "./BreakdownCard";
import { ClassCounts } from "./ClassCounts";
import { CurveCard } from "./CurveCard";
import { DaysCard } from "./DaysCard";
import { DriftNotice } from "./DriftNotice";
import { FileNotices } from "./FileNotices";
import { Journey } from "./Journey";
import { ModelCard } from "./ModelCard";
import { QualityCard } from "./QualityCard";
import { Totals } from "./Totals";
import { UpNext } from "./UpNext";
import "./overview.css";

export function OverviewPage() {
  const [noun, medium] = [useNoun(), useMedium()];
  const { id, name, in_place } = useProject();
  const status = useStatus();
  const { data: report, error } = useQuery({ ...reportQuery(id), refetchInterval: 2000 });
  if (!status || !report)
    return <Page title={name}>{error ? <ErrorNotice error={error} /> : <Loading />}</Page>;

  if (status.images === 0) {
    return (
      <Page title={name}>
        <div className="card">
          <Empty
            icon={medium.icons.add}
            title="The pool is empty"
            actions={
              <Link className="button primary" to={noun.many}>
                Add {noun.many}
              </Link>
            }
          >
            Labeling can start as soon as the first {noun.one} is in.
          </Empty>
        </div>
      </Page>
    );
  }
  const isSkewed = status.dominant_class_id !== null;
  const actions = (
    <>
      <ExportButton />
      <Link className="button" to="label">
        {status.labeled > 0 ? "Go on labeling" : "Start labeling"} <ArrowRight />
      </Link>
    </>
  );
  return (
    <Page title={name} actions={actions}>
      <ErrorNotice error={error} />
      {status.notice && <Notice>{status.notice}</Notice>}
      <FileNotices status={status} inPlace={in_place} />
      <DriftNotice />
      <RefineNotice />
      <Journey status={status} />
      <Totals status={status} />
      <DaysCard />
      <div className="columns">
        <AccuracyCard report={report} status={status} />
        <CurveCard report={report} />
      </div>
      {isSkewed && <FindCard status={status} />}
      <QualityCard />
      {report.accuracy && <BreakdownCard />}
      <div className="columns">
        <ClassCounts classes={report.classes} />
        <ModelCard status={status} />
      </div>
      <UpNext status={status} />
      {!isSkewed && <FindCard status={status} />}
      <JobsCard />
    </Page>
  );
}
