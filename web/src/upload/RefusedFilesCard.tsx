import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { plural } from "../lib/format";
import { useStore } from "../lib/store";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { ConfirmButton } from "../ui/ConfirmButton";
import { ErrorNotice } from "../ui/Notice";
import type { Uploader } from "./uploader";
import "./upload.css";

const PATH = "/api/v1/projects/{project_id}/refused-files";

export function RefusedFilesCard({ uploader }: { uploader: Uploader }) {
  const noun = useNoun();
  const { id } = useProject();
  const params = inProject(id);
  const { problems } = useStore(uploader);
  const { data, error, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: ["refused-files", id],
    queryFn: ({ pageParam: cursor }) => unwrap(api.GET(PATH, { params: { ...params, query: { cursor } } })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    refetchInterval: 3000,
  });
  const clear = useMutation({
    mutationFn: () => unwrap(api.DELETE(PATH, { params })),
    onSettled: () => refresh("refused-files", id),
  });
  const files = data?.pages.flatMap((page) => page.items) ?? [];
  const listedAbove = new Set(problems.map(({ name }) => name));
  if (!hasNextPage && files.every(({ name }) => listedAbove.has(name))) return null;
  return (
    <Card
      title="Refused files"
      about={`${plural(data?.pages[0]?.total ?? 0, "file")} did not go in. Mend one and add it again, and it leaves this list.`}
      action={
        <ConfirmButton
          verb="Clear"
          question="Clear the list of refused files?"
          onConfirm={() => clear.mutate()}
        >
          The list is emptied for every admin. No {noun.one} or file is touched.
        </ConfirmButton>
      }
    >
      <ul className="refused-files small" aria-label="Files that did not go in" tabIndex={0}>
        {files.map(({ name, reason }) => (
          <li key={name}>
            <strong>{name}</strong> <span className="soft">{reason}</span>
          </li>
        ))}
      </ul>
      {hasNextPage && (
        <button className="button quiet" onClick={() => void fetchNextPage()}>
          Show more
        </button>
      )}
      <ErrorNotice error={clear.error ?? error} />
    </Card>
  );
}
