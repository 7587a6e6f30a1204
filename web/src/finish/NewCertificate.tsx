import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import { untilFresh } from "../api/freshness";
import type { Certificate } from "../api/types";
import { LevelSelect } from "../classes/LevelSelect";
import { useNoun } from "../media/nouns";
import { useIsPlain, useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Choice, Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { Forecast, savesNothing } from "./Forecast";
import { exactPercent, refreshFinishing } from "./queries";

const SCOPES = [
  ["pool", "of all labels"],
  ["machine-labels", "of the model's labels alone"],
] as const;

/** A share that is typed in percent. */
function usePercent(initial: number, min: number, max: number) {
  const [value, setValue] = useState(exactPercent(initial).slice(0, -1));
  const onChange = (event: { target: { value: string } }) => setValue(event.target.value);
  return {
    share: Number((Number(value) / 100).toPrecision(12)),
    isValid: value !== "" && min <= Number(value) && Number(value) <= max,
    input: { type: "number", inputMode: "decimal", step: "any", required: true, min, max, value, onChange },
  } as const;
}

interface Props {
  last: Certificate | undefined;
  /** Every image has a label, so only a standing certificate makes sense. */
  onlyForLater?: boolean;
}

export function NewCertificate({ last, onlyForLater = false }: Props) {
  const noun = useNoun();
  const { id, classes } = useProject();
  const isPlain = useIsPlain();
  const advised = Number(useSearchParams()[0].get("error_rate")) || undefined;
  const rate = usePercent(advised ?? last?.error_rate ?? 0.02, 0.1, 50);
  const confidence = usePercent(last?.confidence ?? 0.95, 50, 99.99);
  const missed = usePercent(last?.missed_share ?? 0.1, 0, 50);
  const [scope, setScope] = useState(last?.scope ?? "pool");
  const [level, setLevel] = useState(last?.level ?? undefined);
  const [standing, setStanding] = useState(onlyForLater);
  const target = {
    error_rate: rate.share,
    confidence: confidence.share,
    missed_share: missed.share,
    scope,
    level: isPlain ? undefined : level,
    standing,
  };
  const isValid = rate.isValid && confidence.isValid && missed.isValid;
  const forecast = useQuery({
    queryKey: ["forecast", id, target, last?.id],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/projects/{project_id}/certificates/forecast", {
          params: { ...inProject(id), query: target },
        }),
      ),
    enabled: isValid && !onlyForLater,
    placeholderData: keepPreviousData,
    refetchInterval: untilFresh(5000),
  });
  const start = useMutation({
    mutationFn: () =>
      unwrap(api.POST("/api/v1/projects/{project_id}/certificates", { params: inProject(id), body: target })),
    onSuccess: refreshFinishing,
  });
  const prospect = isValid ? forecast.data : undefined;
  const isPointless = prospect !== undefined && savesNothing(prospect) && !standing;
  const watched = classes.filter((each) => each.must_not_miss).map((each) => `“${each.name}”`);
  return (
    <Card title={onlyForLater ? `Let the model label new ${noun.many}` : "Let the model label the rest"}>
      <Form onValues={() => start.mutate()}>
        <div className="target">
          <Field label="Wrong at most, in %" {...rate.input} />
          <fieldset className="choices" aria-label="What that is a share of">
            {SCOPES.map(([value, label]) => (
              <Choice
                key={value}
                type="radio"
                name="scope"
                label={label}
                checked={scope === value}
                onChange={() => setScope(value)}
              />
            ))}
          </fieldset>
        </div>
        <p className="soft small">
          A share of all labels counts people's answers and imported labels as right, so it takes less work
          than the same share of the model's labels alone.
        </p>
        <LevelSelect
          label="Down to"
          hint={`The model labels the ${noun.many} at this level of the tree.`}
          level={level}
          onChange={setLevel}
        />
        {prospect && !isPlain && <p className="small">{prospect.wrong_means}</p>}
        {watched.length > 0 && (
          <div className="percent-field">
            <Field
              label="Missed at most, in %"
              hint={`Of the ${noun.many} of ${watched.join(", and of ")}. The rarer such a class is, the more work it takes.`}
              {...missed.input}
            />
          </div>
        )}
        <Choice
          label={`Also cover ${noun.many} that arrive later`}
          hint="People then check a small share of them, and more if they start to look different."
          checked={standing}
          disabled={onlyForLater}
          onChange={() => setStanding(!standing)}
        />
        {/* A browser cannot point at a wrong value in a closed one. */}
        <details className="more" onInvalidCapture={(event) => (event.currentTarget.open = true)}>
          <summary>More</summary>
          <div className="stack percent-field">
            <Field
              label="Confidence, in %"
              hint="How sure the certificate is to be. At 95%, at most one project in twenty has more wrong labels than it says."
              {...confidence.input}
            />
            <p className="soft small">
              A rare class can be missed although few labels are wrong.{" "}
              <Link to="../settings">Mark the classes that must not be missed.</Link>
            </p>
          </div>
        </details>
        {prospect && <Forecast prospect={prospect} />}
        <ErrorNotice error={start.error ?? forecast.error ?? prospect?.notice} />
        <div className="row wrap">
          {isPointless && (
            <Link className="button primary" to="../grid">
              Label them in the grid
            </Link>
          )}
          <button className={isPointless ? "button" : "button primary"} disabled={start.isPending}>
            {isPointless ? "Start anyway" : "Start"}
          </button>
        </div>
      </Form>
    </Card>
  );
}
