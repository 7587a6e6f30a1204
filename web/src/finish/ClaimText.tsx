import { Fragment } from "react";
import type { Certificate } from "../api/types";
import { count, plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useIsPlain } from "../projects/queries";
import { Why } from "../ui/Why";
import { type Claim, coversNewImages, exactPercent } from "./queries";

export function describeTarget({ error_rate, scope, level }: Certificate): string {
  return `For at most ${exactPercent(error_rate)} wrong among ${scope === "pool" ? "all" : "the model's"} labels${level ? `, down to level ${level}` : ""}`;
}

interface Props {
  certificate: Certificate;
  claim: Claim;
  /** Later certificates have given labels too. */
  isFollowed: boolean;
}

export function ClaimText({ certificate, claim, isFollowed }: Props) {
  const noun = useNoun();
  const { scope, confidence, missed, wrong_means } = certificate;
  const isPlain = useIsPlain() && !certificate.level;
  const later = coversNewImages(certificate)
    ? `${noun.Many} that arrive later are covered too, after a few spot checks.`
    : `${noun.Many} that arrive later are not covered.`;
  if (claim.machine_labels === 0) {
    return (
      <p>
        The model has labeled no {noun.one} under this certificate. {later}
      </p>
    );
  }
  return (
    <>
      <p className="claim">
        At most {exactPercent(claim.bound)} of {scope === "pool" ? "all" : "the"}{" "}
        {plural(claim.out_of, scope === "pool" ? "label" : "machine label")} are wrong, with{" "}
        {exactPercent(confidence)} confidence.
        <Why>
          Spot checks are random, so they can miss mistakes by bad luck. The chance that any certificate of
          this project claims too much is at most {exactPercent(1 - confidence)}, however overconfident the
          model is. The report has the formula, and the data to compute it again.
        </Why>
      </p>
      {isFollowed && scope === "pool" && <p>The labels of later certificates are not among these.</p>}
      <dl className="facts">
        <dt>Machine labels</dt>
        <dd>
          <strong>{count(claim.machine_labels)}</strong>, of which at most {count(claim.wrong_at_most)} wrong
        </dd>
        <dt>Spot checks</dt>
        <dd>
          {count(claim.sample)}, of which {count(claim.errors)} went against the model
        </dd>
        {missed.map(({ class_id, name, at_most, found, is_bounded }) => (
          <Fragment key={class_id}>
            <dt>Missed “{name}”</dt>
            <dd>
              {is_bounded ? "At most" : <strong>More than you allowed: up to</strong>} {count(at_most)},
              beside at least {count(found)} found
            </dd>
          </Fragment>
        ))}
      </dl>
      {claim.changed_answers > 0 && (
        <p>
          {plural(claim.changed_answers, "more spot check has", "more spot checks have")} turned against the
          model since. That is within what the certificate allows.
        </p>
      )}
      <p className="soft small">
        {isPlain
          ? "A label is “wrong” if your annotators would have given another. Their"
          : `${wrong_means} Your annotators’`}{" "}
        own mistakes are not counted
        {scope === "pool" && ", nor are those in imported labels"}. {later}
      </p>
    </>
  );
}
