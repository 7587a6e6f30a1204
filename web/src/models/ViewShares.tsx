import { Fragment } from "react";
import { percent } from "../lib/format";
import { useNoun, type Noun } from "../media/nouns";
import { Meter } from "../ui/Meter";

export interface Look {
  view: string;
  strength: number;
  share: number;
  has_kernel?: boolean;
}

const VIEWS: Partial<Record<string, string>> = {
  object: "The object",
  texture: "Object and texture",
  centre: "The middle of the picture",
  surface: "Surfaces and fine detail",
  all: "All layers together",
};

/** The name of another encoder's view than the main one begins with that encoder's. */
function nameOf({ view, strength, has_kernel }: Look, noun: Noun): string {
  const cut = view.lastIndexOf("/");
  const [encoder, kind] = [view.slice(0, Math.max(0, cut)), view.slice(cut + 1)];
  const own = VIEWS[kind] ?? kind;
  const name = encoder === "trained" ? "The trained network" : encoder ? `${own} (${encoder})` : own;
  if (has_kernel) return `${name}, by likeness to the labels`;
  return strength ? `${name}, with similar ${noun.many}` : name;
}

export function ViewShares({ looks }: { looks: Look[] }) {
  const noun = useNoun();
  if (looks.length === 0) return null;
  return (
    <>
      <h3>What the score is made of</h3>
      <dl className="view-shares small">
        {[...looks]
          .sort((a, b) => b.share - a.share)
          .map((look) => (
            <Fragment key={nameOf(look, noun)}>
              <dt>{nameOf(look, noun)}</dt>
              <dd>
                <Meter fraction={look.share} label={nameOf(look, noun)} />
                <span className="numeric">{percent(look.share)}</span>
              </dd>
            </Fragment>
          ))}
      </dl>
    </>
  );
}
