import { useMutation } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Annotator } from "../api/types";
import { useIsAdmin } from "../auth/session";
import { count, dateTime, percent, plural } from "../lib/format";
import { useNoun, type Noun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ConfirmButton } from "../ui/ConfirmButton";
import { ErrorNotice } from "../ui/Notice";
import { Why } from "../ui/Why";
import { useAnnotators } from "./useAnnotators";

const columnsFor = (noun: Noun) => ({
  Answers: "Classes and “none of these”, without those undone",
  Skips: `${noun.Many} passed over`,
  Pace: "Seconds an answer, over the latest 500, without breaks",
  Agreement: `With what the others said about the same ${noun.many}`,
  Gold: "Right answers to gold questions",
  Reliability: "The estimated share of right answers. It weighs their votes",
});

const counting = (person: Annotator) => person.answers - person.answers_set_aside;

export function AnnotatorsCard() {
  const noun = useNoun();
  const { id } = useProject();
  const isAdmin = useIsAdmin();
  const { data, error } = useAnnotators();
  const shift = useMutation({
    mutationFn: ({ userId, verb }: { userId: string; verb: "set-aside" | "restore" }) =>
      unwrap(
        api.POST(`/api/v1/projects/{project_id}/annotators/{user_id}/${verb}`, {
          params: { path: { project_id: id, user_id: userId } },
        }),
      ),
    // Nearly every figure of the project rests on answers.
    onSuccess: () => refresh(),
  });
  const people = [...(data?.items ?? [])].sort((a, b) => b.answers - a.answers);
  const disputes = data && data.disagreements > 0 && (
    <Link className="button primary" to="../disputes">
      Settle {plural(data.disagreements, "dispute")}
    </Link>
  );
  return (
    <Card
      title="Speed and agreement"
      about={
        <>
          Agreement and reliability come from the checks: {noun.many} that several people answer, and those
          whose answer is known.
          <Why>{Object.entries(columnsFor(noun)).map(([name, meaning]) => `${name}: ${meaning}. `)}</Why>
        </>
      }
      action={disputes}
    >
      <ErrorNotice error={error ?? shift.error} />
      {data && people.length === 0 && <p className="soft">Nobody has labeled here yet.</p>}
      {people.length > 0 && (
        <div className="annotators">
          <table className="numeric">
            <thead>
              <tr>
                <th scope="col">Name</th>
                {Object.keys(columnsFor(noun)).map((name) => (
                  <th key={name} scope="col">
                    {name}
                  </th>
                ))}
                {isAdmin && <td />}
              </tr>
            </thead>
            <tbody>
              {people.map((person) => (
                <tr key={person.id}>
                  <Figures person={person} />
                  {isAdmin && (
                    <td>
                      {person.set_aside && (
                        <button
                          className="button quiet"
                          onClick={() => shift.mutate({ userId: person.id, verb: "restore" })}
                        >
                          Restore
                        </button>
                      )}
                      {counting(person) > 0 && (
                        <ConfirmButton
                          verb="Set aside"
                          question={`Set aside ${person.display_name}’s answers?`}
                          onConfirm={() => shift.mutate({ userId: person.id, verb: "set-aside" })}
                        >
                          Their {plural(counting(person), "answer")} here stop counting, and {noun.many} that
                          nobody else answered go back to the queue. Machine labels that rest on their spot
                          checks are taken back, until somebody else has answered those. You can restore the
                          answers. Those that they give later count, unless you remove them from the project.
                        </ConfirmButton>
                      )}
                    </td>
                  )}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Card>
  );
}

function Figures({ person }: { person: Annotator }) {
  const {
    answers_set_aside: aside,
    skips,
    seconds_per_answer: pace,
    reliability,
    last_answer_at: last,
  } = person;
  return (
    <>
      <th scope="row" title={last ? `Last answer: ${dateTime(last)}` : undefined}>
        {person.display_name} {person.set_aside && <span className="badge bad">set aside</span>}
      </th>
      <td data-column="Answers">
        {count(counting(person))}
        {aside > 0 && <span className="soft small"> and {count(aside)} set aside</span>}
      </td>
      <td data-column="Skips">{count(skips)}</td>
      <td data-column="Pace">{pace === null ? "–" : `${pace.toFixed(1)} s`}</td>
      <Share column="Agreement" hits={person.agreed} tries={person.compared} />
      <Share column="Gold" hits={person.gold_right} tries={person.gold_asked} />
      <td data-column="Reliability">{reliability === null ? "–" : percent(reliability)}</td>
    </>
  );
}

function Share({
  column,
  hits,
  tries,
}: {
  column: keyof ReturnType<typeof columnsFor>;
  hits: number;
  tries: number;
}) {
  if (tries === 0) return <td data-column={column}>–</td>;
  return (
    <td data-column={column}>
      {percent(hits / tries)} <span className="soft small">of {count(tries)}</span>
    </td>
  );
}
