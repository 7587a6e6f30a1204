import { useMutation } from "@tanstack/react-query";
import { Dumbbell } from "lucide-react";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import type { Method, Model, Training, TrainRequest } from "../api/types";
import { useMedium } from "../media/media";
import type { Sentences } from "../media/medium";
import { useNoun, type Noun } from "../media/nouns";
import { useIsMultiLabel, useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Choice, Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { Why } from "../ui/Why";
import { EarlierProjects } from "./EarlierProjects";
import { Minutes } from "./Minutes";
import { refreshModels } from "./queries";
import { optionsFrom, TrainOptions } from "./TrainOptions";

const familiesFor = (noun: Noun, says: Sentences): Record<Method["family"], string> => ({
  "semi-supervised": `Learn from all ${noun.many}`,
  quick: "Quick, with no new network",
  transfer: "Learn mainly from the labels",
  pretraining: "Pretrain on the pool",
  distillation: "Make a small model",
  "few-shot": "Learn from other projects",
  domain: `Adapt to ${says.newDomain}`,
  "several-views": "Several classifiers teach each other",
  generative: "Generative, on the embeddings",
});

interface Props {
  methods: Method[];
  training: Training;
  models: Model[];
}

export function TrainCard({ methods, training, models }: Props) {
  const { id } = useProject();
  const families = familiesFor(useNoun(), useMedium().says);
  const isMultiLabel = useIsMultiLabel();
  const [name, setName] = useState(training.default_method);
  const [minutes, setMinutes] = useState(5);
  const [showsAll, setShowsAll] = useState(false);
  const offered = methods
    .filter((each) => each.multi_label || !isMultiLabel)
    .filter((each) => showsAll || each.usual || each.name === name);
  const train = useMutation({
    mutationFn: (body: TrainRequest) =>
      unwrap(api.POST("/api/v1/projects/{project_id}/train", { params: inProject(id), body })),
    onSuccess: () => refreshModels(id),
  });
  const method = methods.find((each) => each.name === name);
  function optionFor(each: Method) {
    // A family has one usual method at most, so a newcomer needs no method's name.
    const text = each.usual && !showsAll ? families[each.family] : each.name;
    return (
      <option key={each.name} value={each.name}>
        {each.name === training.default_method ? `${text} (recommended)` : text}
      </option>
    );
  }
  const options = ["promote", ...(method?.options ?? []), "seed"];
  return (
    <Card title="Train now" about="Labeling goes on meanwhile.">
      <Form
        onValues={(valueOf, form) =>
          train.mutate({ method: name, minutes, ...optionsFrom(options, valueOf, form) } as TrainRequest)
        }
      >
        <Select
          label="Method"
          hint={
            <>
              {method?.description}
              <Why>This method is known as “{name}”.</Why>
            </>
          }
          value={name}
          onChange={(e) => setName(e.target.value)}
        >
          {Object.entries(families).flatMap(([family, title]) => {
            const members = offered.filter((each) => each.family === family).map(optionFor);
            return showsAll ? (
              <optgroup key={family} label={title}>
                {members}
              </optgroup>
            ) : (
              members
            );
          })}
        </Select>
        <Choice
          label="Show every method"
          hint="Most of the others suit special cases, and lose to the recommended one elsewhere."
          checked={showsAll}
          onChange={(event) => setShowsAll(event.target.checked)}
        />
        {options.includes("from_projects") && <EarlierProjects />}
        {method?.family !== "quick" && <Minutes label="Time" minutes={minutes} onChange={setMinutes} />}
        <details className="train-options">
          <summary>Options</summary>
          <TrainOptions names={options} backbones={training.backbones} models={models} />
        </details>
        <ErrorNotice error={train.error} />
        <div>
          <button className="button primary" disabled={train.isPending}>
            <Dumbbell /> Start training
          </button>
        </div>
      </Form>
    </Card>
  );
}
