import { Fragment } from "react";
import { percent } from "../lib/format";
import { useMedium } from "../media/media";
import type { Sentences } from "../media/medium";
import { useNoun, type Noun } from "../media/nouns";
import { Meter } from "../ui/Meter";

export interface Look {
  view: string;
  strength: number;
  share: number;
  has_kernel?: boolean;
}

/** The name of another encoder's view than the main one begins with that encoder's. */
function nameOf({ view, strength, has_kernel }: Look, noun: Noun, says: Sentences): string {
  const cut = view.lastIndexOf("/");
  const [encoder, kind] = [view.slice(0, Math.max(0, cut)), view.slice(cut + 1)];
  const own = says.views[kind] ?? kind;
  const name = encoder === "trained" ? "The trained network" : encoder ? `${own} (${encoder})` : own;
  if (has_kernel) return `${name}, by likeness to the labels`;
  return strength ? `${name}, with similar ${noun.many}` : name;
}

export function ViewShares({ looks }: { looks: Look[] }) {
  const [noun, { says }] = [useNoun(), useMedium()];
  if (looks.length === 0) return null;
  return (
    <>
      <h3>What the score is made of</h3>
      <dl className="view-shares small">
        {[...looks]
          .sort((a, b) => b.share - a.share)
          .map((look) => (
            <Fragment key={nameOf(look, noun, says)}>
              <dt>{nameOf(look, noun, says)}</dt>
              <dd>
                <Meter fraction={look.share} label={nameOf(look, noun, says)} />
                <span className="numeric">{percent(look.share)}</span>
              </dd>
            </Fragment>
          ))}
      </dl>
    </>
  );
}
