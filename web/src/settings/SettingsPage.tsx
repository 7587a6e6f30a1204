import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Choice } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Why } from "../ui/Why";
import { AugmentationCard } from "./AugmentationCard";
import { ClassesCard } from "./ClassesCard";
import { DeleteCard } from "./DeleteCard";
import { EncodersCard } from "./EncodersCard";
import { FramingCard } from "./FramingCard";
import { GroupsCard } from "./GroupsCard";
import { GuidelinesCard } from "./GuidelinesCard";
import { NameInput } from "./NameInput";
import { ShareChoice } from "./ShareChoice";
import { StreamCard } from "./StreamCard";
import { StretchCard } from "./StretchCard";
import { TaskSetting } from "./TaskSetting";
import { useProjectChanges } from "./useProjectChanges";
import "./settings.css";

export function SettingsPage() {
  const { hasPixels } = useMedium();
  return (
    <Page title="Settings" about="Changes are saved as you make them." narrow>
      <ProjectCard />
      <ClassesCard />
      <GuidelinesCard />
      <QueueCard />
      <StreamCard />
      <GroupsCard />
      {hasPixels && <StretchCard />}
      <EncodersCard />
      {hasPixels && <FramingCard />}
      {hasPixels && <AugmentationCard />}
      <DeleteCard />
    </Page>
  );
}

function ProjectCard() {
  const medium = useMedium();
  const { name } = useProject();
  const { project, change, error } = useProjectChanges();
  return (
    <Card title="Project">
      <NameInput label="Project name" name={name} onRename={(renamed) => change({ name: renamed })} />
      <TaskSetting />
      <Choice
        label="Annotators may add classes"
        hint="Otherwise they answer “None of these” when no class fits."
        checked={project.annotators_add_classes}
        onChange={(event) => change({ annotators_add_classes: event.target.checked })}
      />
      {medium.hasPixels && (
        <Choice
          label="Search by text, and suggest from the class names"
          hint="Downloads a second model (SigLIP 2, 1.5 GB), which looks at every image, more slowly. Suggestions then come before the first label."
          checked={project.text_search}
          onChange={(event) => change({ text_search: event.target.checked })}
        />
      )}
      <ErrorNotice error={error} />
    </Card>
  );
}

const SPOT_CHECK_SHARES = [0, 0.05, 0.1, 0.2, 0.5];

function QueueCard() {
  const noun = useNoun();
  const { project, change, error } = useProjectChanges();
  const strategies = useQuery({
    queryKey: ["strategies", project.media],
    queryFn: () => unwrap(api.GET("/api/v1/strategies", { params: { query: { media: project.media } } })),
  });
  return (
    <Card title="Queue" about={`Which ${noun.many} people are asked about.`}>
      <fieldset className="choices">
        <legend>What to ask about first</legend>
        <div className="strategies">
          {strategies.data?.items.map(({ name, description }) => (
            <Choice
              key={name}
              type="radio"
              name="strategy"
              value={name}
              label={description}
              checked={project.strategy === name}
              onChange={() => change({ strategy: name })}
            />
          ))}
        </div>
        <p className="soft small">
          You can change this at any time.
          <Why>
            These are strategies of active learning. The chosen one is “{project.strategy}”, in the docs and
            the API. “Doubt” is the BALD score: how much plausible models disagree about {noun.a}.
          </Why>
        </p>
      </fieldset>
      <ShareChoice
        legend="Share of spot checks"
        usual={SPOT_CHECK_SHARES}
        value={project.audit_share}
        onChange={(share) => change({ audit_share: share })}
      >
        They are picked at random and shown without a suggestion. They measure the model's accuracy and do not
        train it. A certificate draws its own.
      </ShareChoice>
      <ErrorNotice error={error ?? strategies.error} />
    </Card>
  );
}
