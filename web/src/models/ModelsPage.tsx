import { Loading } from "../ui/Loading";
import { Page } from "../ui/Page";
import { AutomaticCard } from "./AutomaticCard";
import { ComparisonCard } from "./ComparisonCard";
import { isUndecided, useMethods, useModels, useTraining } from "./queries";
import { TrainCard } from "./TrainCard";
import { TrainingJobs } from "./TrainingJobs";
import { VersionsCard } from "./VersionsCard";
import "./models.css";

export function ModelsPage() {
  const [models, training, methods] = [useModels(), useTraining(), useMethods()];
  const candidate = models?.find(isUndecided);
  return (
    <Page title="Models" about="A new model replaces the current one only once it has proved better.">
      {models && training && methods ? (
        <>
          {candidate && <ComparisonCard candidate={candidate} />}
          <TrainingJobs />
          <div className="columns">
            <TrainCard methods={methods} training={training} models={models} />
            <AutomaticCard training={training} />
          </div>
          <VersionsCard models={models} />
        </>
      ) : (
        <Loading />
      )}
    </Page>
  );
}
