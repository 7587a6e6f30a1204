import { useQuery } from "@tanstack/react-query";
import { Handshake, UsersRound } from "lucide-react";
import { api, inProject, unwrap } from "../api/client";
import type { Disagreement } from "../api/types";
import { percent, plural } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useClassTree, useIsMultiLabel, useProject } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import { type Decide, Decisions } from "./Decisions";

export function DisputesPage() {
  const noun = useNoun();
  const { id, overlap_share } = useProject();
  const [tree, isMultiLabel] = [useClassTree(), useIsMultiLabel()];
  const query = useQuery({
    queryKey: ["disputes", id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/disagreements", { params: inProject(id) })),
    refetchInterval: 5000,
    gcTime: 0,
  });
  const { data } = query;
  return (
    <Decisions
      title="Disputes"
      via="dispute"
      query={query}
      isShared
      reason={() => "People disagree on this one. Your answer settles it"}
      accepted={(image) => image.class_id}
      question={(image) => ({
        label: [...tree.withAncestors(image.class_ids)],
        asked: image.disputed_class_ids,
      })}
      options={(image, decide) =>
        isMultiLabel ? <ClassVotes image={image} /> : <Sides image={image} decide={decide} />
      }
      progress={(done, left) => `${plural(done, "dispute")} settled · ${left} left, oldest first`}
    >
      {data ? (
        <Empty icon={Handshake} title="Nobody disagrees">
          {overlap_share > 0
            ? `${noun.A} comes here when two people give it different answers.`
            : `With overlap, a share of the ${noun.many} goes to several people. An admin turns it on under People.`}
        </Empty>
      ) : (
        <Loading />
      )}
    </Decisions>
  );
}

function named(votes: Disagreement["votes"]): string {
  return votes.map(({ annotator, reliability }) => `${annotator} (${percent(reliability)})`).join(", ");
}

/** Who said what of each disputed class. */
function ClassVotes({ image: { disputed_class_ids, votes } }: { image: Disagreement }) {
  const tree = useClassTree();
  return (
    <ul
      className="class-votes small"
      aria-label="Disputed classes"
      tabIndex={0}
      title="In brackets: how often each is right."
    >
      {disputed_class_ids.map((id) => (
        <li key={id}>
          <strong>{tree.get(id)?.name}?</strong>
          <p>Yes: {named(votes.filter((vote) => tree.withAncestors(vote.class_ids).has(id)))}</p>
          <p>No: {named(votes.filter((vote) => vote.absent_class_ids.includes(id)))}</p>
        </li>
      ))}
    </ul>
  );
}

/** One button for each answer that was given, the leading one first. */
function Sides({ image, decide }: { image: Disagreement; decide: Decide }) {
  const { classes } = useProject();
  const sides = [...new Set([image.class_id, ...image.votes.map((vote) => vote.class_id)])];
  return sides.map((side, place) => {
    const voters = named(image.votes.filter((vote) => vote.class_id === side));
    return (
      <button
        key={side}
        className={place ? "suggestion rival" : "suggestion kept"}
        title={`${voters}. In brackets: how often each is right.`}
        onClick={() => decide(side)}
      >
        <UsersRound />
        <span className="grow">
          <span className="suggestion-about clip">{voters}</span>
          <span className="suggestion-name clip">
            {classes.find((each) => each.id === side)?.name ?? "None of these"}
          </span>
        </span>
        {place === 0 && <kbd>Enter</kbd>}
      </button>
    );
  });
}
