import { Fragment } from "react";
import type { Model } from "../api/types";
import { useNoun } from "../media/nouns";
import { Dialog } from "../ui/Dialog";
import { Losses } from "./Losses";
import { type Look, ViewShares } from "./ViewShares";

export function RecipeDialog({ model, onClose }: { model: Model; onClose: () => void }) {
  const { looks = [], ...head } = model.head;
  return (
    <Dialog title={`How model ${model.number} was made`} onClose={onClose}>
      <ViewShares looks={looks as Look[]} />
      <Losses points={model.losses} />
      <details>
        <summary className="soft">Technical details</summary>
        <div className="stack recipe-details">
          <Settings title="Network" settings={model.network} />
          <Settings title="Head" settings={head} />
        </div>
      </details>
    </Dialog>
  );
}

function Settings({ title, settings }: { title: string; settings: Model["network"] }) {
  const noun = useNoun();
  const entries = Object.entries(settings ?? {}).filter(([, value]) => describe(value));
  if (entries.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <dl className="recipe small">
        {entries.map(([name, value]) => (
          <Fragment key={name}>
            <dt className="soft">{name === "images" ? noun.many : name.replaceAll("_", " ")}</dt>
            <dd>{describe(value)}</dd>
          </Fragment>
        ))}
      </dl>
    </>
  );
}

function describe(value: unknown): string {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number")
    return value.toLocaleString("en", { maximumSignificantDigits: value % 1 ? 3 : 12 });
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(describe).join(typeof value[0] === "object" ? "; " : " ");
  return Object.entries(value ?? {})
    .map(([name, part]) => `${name}: ${describe(part)}`)
    .join(", ");
}
