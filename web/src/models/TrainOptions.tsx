import type { Model, TrainRequest } from "../api/types";
import { useNoun, type Noun } from "../media/nouns";
import { Field, Select } from "../ui/Field";

type Option = Exclude<keyof TrainRequest, "method" | "minutes" | "from_projects">;
/** Texts by value. The empty value leaves the choice to the server. */
type Choices = Record<string, string>;
const YES = { "": "No", true: "Yes" };
const NO = { "": "Yes", false: "No" };

/** An option that the API gains fails the type check until it is named here. Without choices it is a number. */
const optionsFor = (noun: Noun): Record<Option, [label: string, choices?: Choices]> => ({
  promote: [
    "Use the result",
    { "": "If it adds something", always: "In any case", never: "No, only keep it" },
  ],
  backbone: ["Backbone"],
  student: ["Student"],
  start_from: ["Start from"],
  pretrained: ["Pretrained weights", NO],
  teacher: [
    "Taught first by",
    { "": "The current model", "label-propagation": "Label propagation", none: "The labels alone" },
  ],
  augmentation: [
    "Augmentation",
    {
      "": "RandAugment",
      ctaugment: "CTAugment",
      autoaugment: "AutoAugment",
      augmix: "AugMix",
      none: "Crops and flips",
    },
  ],
  operations: ["Only these operations, with commas"],
  magnitude: ["Their strength, up to 1"],
  domain: ["Domain to adapt to"],
  cutout: ["Cutout", NO],
  mixup: ["Mixup", YES],
  back_translation: ["Back-translation", YES],
  swa: ["Average late weights", YES],
  offline: ["Self-train in rounds", YES],
  mutual_information: ["Expect equal classes", YES],
  image_size: ["Image size, pixels"],
  steps: ["At most this many steps"],
  batch_size: ["Batch size"],
  learning_rate: ["Learning rate"],
  unlabeled_weight: [`Weight of unlabeled ${noun.many}`],
  threshold: ["Confidence threshold"],
  lora_rank: ["LoRA rank"],
  seed: ["Seed"],
});

/** As text, from which the server reads numbers and booleans. */
export function optionsFrom(
  names: string[],
  valueOf: (name: string) => string,
  form: HTMLFormElement,
): object {
  const lists: Partial<Record<string, unknown[]>> = {
    from_projects: new FormData(form).getAll("from_projects"),
    operations: valueOf("operations").match(/\w+/g) ?? [],
  };
  return Object.fromEntries(names.filter(valueOf).map((name) => [name, lists[name] ?? valueOf(name)]));
}

const TEXTS = ["operations", "domain"];

interface Props {
  names: string[];
  backbones: string[];
  models: Model[];
}

export function TrainOptions({ names, backbones, models }: Props) {
  const noun = useNoun();
  const registered = { "": "Automatic", ...Object.fromEntries(backbones.map((name) => [name, name])) };
  const trained = models
    .filter(({ network }) => network)
    .map((m) => [m.number, `Model ${m.number}, ${m.method}`]);
  const ofThisProject: Partial<Record<string, Choices>> = {
    backbone: registered,
    student: registered,
    start_from: { "": "The backbone", ...(Object.fromEntries(trained) as Choices) },
  };
  return (
    <div>
      {Object.entries(optionsFor(noun))
        .filter(([name]) => names.includes(name))
        .map(([name, [label, fixed]]) => {
          const choices = fixed ?? ofThisProject[name];
          return choices ? (
            <Select key={name} name={name} label={label} defaultValue="">
              {Object.entries(choices).map(([value, text]) => (
                <option key={value} value={value}>
                  {text}
                </option>
              ))}
            </Select>
          ) : (
            <Field
              key={name}
              name={name}
              label={label}
              type={TEXTS.includes(name) ? "text" : "number"}
              step="any"
              placeholder="Automatic"
            />
          );
        })}
    </div>
  );
}
