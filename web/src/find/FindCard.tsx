import { useMutation, useQuery } from "@tanstack/react-query";

import { api, inProject, unwrap } from "../api/client";
import { postForm } from "../api/multipart";
import { refresh } from "../api/queryClient";
import type { Status } from "../api/types";
import { ClassOptions } from "../classes/ClassOptions";
import { count, plural } from "../lib/format";
import { useMedium } from "../media/media";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ErrorNotice } from "../ui/Notice";
import { FIND, useClassSearch } from "./useClassSearch";

const RECENT = 50;

export function FindCard({ status }: { status: Status }) {
  const [noun, { says }] = [useNoun(), useMedium()];
  const { id, classes } = useProject();
  const change = useClassSearch();
  const { data: search } = useQuery({
    queryKey: ["find", id],
    queryFn: () => unwrap(api.GET(FIND, { params: inProject(id) })),
    refetchInterval: 4000,
  });
  const dominant = classes.find((each) => each.id === status.dominant_class_id);
  if (classes.length < 2 || !search) return null;
  const why = dominant ? `Most ${noun.many} seem to be “${dominant.name}”. ` : "";
  return (
    <Card
      title="Find more of a rare class"
      about={`${why}The queue can bring up the likeliest ${noun.many} of one class first.`}
    >
      <div className="row wrap">
        <select
          className="input"
          aria-label="Class to look for"
          value={search.class_id ?? ""}
          onChange={(event) => change.mutate(event.target.value || null)}
        >
          <option value="">{search.class_id ? "Stop looking" : "Choose a class"}</option>
          <ClassOptions classes={classes} />
        </select>
        {search.class_id && <Examples />}
        {search.class_id && !search.has_seed && (
          <p className="soft grow">It needs one label of this class, or {says.sample} of one.</p>
        )}
        {search.asked > 0 && (
          <p className="grow">
            {count(search.found)} found in {plural(search.asked, "answer")}
            {search.asked > RECENT && `, ${count(search.found_recently)} of them in the last ${RECENT}`}.
          </p>
        )}
      </div>
      <ErrorNotice error={change.error} />
    </Card>
  );
}

function Examples() {
  const { id } = useProject();
  const medium = useMedium();
  const send = useMutation({
    mutationFn: (files: File[]) => {
      const form = new FormData();
      for (const file of files) form.append("files", file);
      return postForm(`/api/v1/projects/${id}/find/examples`, form);
    },
    onSuccess: () => refresh("find", id),
  });
  return (
    <>
      <medium.Samples purpose="find" isPending={send.isPending} onFiles={send.mutate} />
      {send.isSuccess && <span className="badge good">look-alikes found</span>}
      <ErrorNotice error={send.error} />
    </>
  );
}
