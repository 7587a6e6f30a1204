import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";

import { api, inProject, unwrap } from "../api/client";
import { untilFresh } from "../api/freshness";
import { count, percent } from "../lib/format";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Notice } from "../ui/Notice";

export function DriftNotice() {
  const noun = useNoun();
  const { id } = useProject();
  const { data } = useQuery({
    queryKey: ["drift", id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/drift", { params: inProject(id) })),
    refetchInterval: untilFresh(5000),
  });
  return data?.items.map(({ domain, images, far_share }) => (
    <Notice key={domain}>
      {domain
        ? `The ${count(images)} ${noun.many} of “${domain}”`
        : `About the last ${count(images)} ${noun.many}`}{" "}
      look different: {percent(far_share)} of them are unlike any labeled {noun.one}. Expect more errors there
      until some are labeled.{" "}
      {domain && <Link to={`explore?field=${encodeURIComponent(`domain=${domain}`)}`}>See them</Link>}
    </Notice>
  ));
}
