import { ArrowRight } from "lucide-react";
import { Link } from "react-router";
import type { Model } from "../api/types";
import { count, percent } from "../lib/format";
import { useNoun } from "../media/nouns";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { Why } from "../ui/Why";
import { useChoice } from "./useChoice";

export function ComparisonCard({ candidate: { number, method, comparison } }: { candidate: Model }) {
  const noun = useNoun();
  const choice = useChoice(number);
  if (!comparison) return null;
  const { disagreement, answered, wins, losses } = comparison;
  const tally = [
    [`Model ${number} was right`, wins],
    ["The current model was right", losses],
    ["Neither was", answered - wins - losses],
  ] as const;
  return (
    <Card
      title={`Is model ${number} better?`}
      about={
        <>
          It disagrees with the current model on {percent(disagreement, 1)} of the pool. One {noun.one} in
          four in the queue is now one of those, until the answers settle it.
          <Why>Its method is “{method}”.</Why>
        </>
      }
      action={<span className="badge undecided">undecided</span>}
    >
      <dl className="tally">
        {tally.map(([name, images]) => (
          <div key={name}>
            <dt className="soft">{name}</dt>
            <dd className="figure">{count(images)}</dd>
          </div>
        ))}
      </dl>
      <div className="row wrap">
        <Link className="button primary" to="../label">
          Label to settle it <ArrowRight />
        </Link>
        <button className="button" disabled={choice.isPending} onClick={() => choice.mutate("promote")}>
          Use model {number} now
        </button>
        <button className="button" disabled={choice.isPending} onClick={() => choice.mutate("dismiss")}>
          Keep the current model
        </button>
      </div>
      <ErrorNotice error={choice.error} />
    </Card>
  );
}
