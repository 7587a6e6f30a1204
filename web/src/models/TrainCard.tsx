import { useMutation } from "@tanstack/react-query";
import { Dumbbell } from "lucide-react";
import { useState } from "react";
import { api, inProject, unwrap } from "../api/client";
import type { Method, Model, Training, TrainRequest } from "../api/types";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { Minutes } from "./Minutes";
import { refreshModels } from "./queries";
import { optionsFrom, TrainOptions } from "./TrainOptions";

const FAMILIES: Record<Method["family"], string> = {
  "semi-supervised": "Learn from labeled and unlabeled images",
  quick: "Quick, on a frozen encoder",
  transfer: "Learn from the labels alone",
  pretraining: "Pretrain on the pool",
  distillation: "Make a small model",
};

interface Props {
  methods: Method[];
  training: Training;
  models: Model[];
}

export function TrainCard({ methods, training, models }: Props) {
  const { id } = useProject();
  const [name, setName] = useState(training.default_method);
  const [minutes, setMinutes] = useState(5);
  const train = useMutation({
    mutationFn: (body: TrainRequest) =>
      unwrap(api.POST("/api/v1/projects/{project_id}/train", { params: inProject(id), body })),
    onSuccess: () => refreshModels(id),
  });
  const method = methods.find((each) => each.name === name);
  const options = ["promote", ...(method?.options ?? []), "seed"];
  return (
    <Card title="Train now" about="Labeling goes on meanwhile.">
      <Form
        onValues={(valueOf) =>
          train.mutate({ method: name, minutes, ...optionsFrom(options, valueOf) } as TrainRequest)
        }
      >
        <Select
          label="Method"
          hint={method?.description}
          value={name}
          onChange={(e) => setName(e.target.value)}
        >
          {Object.entries(FAMILIES).map(([family, title]) => (
            <optgroup key={family} label={title}>
              {methods
                .filter((each) => each.family === family)
                .map((each) => (
                  <option key={each.name} value={each.name}>
                    {each.name === training.default_method ? `${each.name} (recommended)` : each.name}
                  </option>
                ))}
            </optgroup>
          ))}
        </Select>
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
