import { useQuery } from "@tanstack/react-query";
import { BadgeCheck } from "lucide-react";
import { Link } from "react-router";
import { api, inProject, unwrap } from "../api/client";
import { untilFresh } from "../api/freshness";
import { plural } from "../lib/format";
import { useProject } from "../projects/queries";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Loading";
import { Decisions } from "./Decisions";
import { Change, Keep, useVerdicts } from "./suspects";

export function ReviewPage() {
  const { id } = useProject();
  const query = useQuery({
    queryKey: ["review", id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/review", { params: inProject(id) })),
    refetchInterval: untilFresh(),
    gcTime: 0,
  });
  const { data } = query;
  const verdicts = useVerdicts();
  return (
    <Decisions
      title="Review"
      via="review"
      query={query}
      error={data?.notice}
      reason={() => "The other labels contradict this one"}
      {...verdicts}
      progress={(done, left) =>
        `${plural(done, "label")} reviewed · ${plural(left, "suspect")} left, worst first`
      }
      options={(suspect, decide) => <Keep suspect={suspect} decide={decide} />}
      proposal={(suspect, decide) => <Change suspect={suspect} decide={decide} />}
    >
      {!data || data.stale ? (
        <Loading>Checking each label against the others</Loading>
      ) : (
        <Empty
          icon={BadgeCheck}
          title="No label looks wrong"
          actions={
            <Link className="button primary" to="..">
              See the next step
            </Link>
          }
        >
          A label comes here when a model that never saw it says otherwise.
        </Empty>
      )}
    </Decisions>
  );
}
