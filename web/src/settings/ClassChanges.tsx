import { useMutation, useQuery } from "@tanstack/react-query";
import { allPages, api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { components } from "../api/schema";
import { dateTime, plural } from "../lib/format";
import { useProject } from "../projects/queries";
import { ErrorNotice } from "../ui/Notice";
import { UndoRow } from "../ui/UndoRow";

type ClassChange = components["schemas"]["ClassChangeView"];

function describe({ labels, restored, created_at, undone_at }: ClassChange): string {
  const facts = [
    labels !== null && plural(labels, "label"),
    created_at ? dateTime(created_at) : "Date unknown",
    undone_at && `${plural(restored, "label")} came back`,
  ];
  return facts.filter(Boolean).join(" · ");
}

export function ClassChanges() {
  const { id } = useProject();
  const changes = useQuery({
    // Under the project's key, so that it follows every change of a class.
    queryKey: ["project", id, "class-changes"],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/projects/{project_id}/class-changes", {
          params: { ...inProject(id), query: { cursor } },
        }),
      ),
    refetchInterval: ({ state }) => (state.data?.some((change) => change.undoing) ? 1000 : false),
  });
  const undo = useMutation({
    mutationFn: (change_id: string) =>
      unwrap(api.POST("/api/v1/class-changes/{change_id}/undo", { params: { path: { change_id } } })),
    onSettled: () => refresh("project", id),
  });
  return (
    <>
      <ErrorNotice error={undo.error ?? changes.error} />
      {changes.data && changes.data.length > 0 && (
        <ul className="list scrolls" aria-label="Merged and deleted classes">
          {changes.data.map((change) => (
            <UndoRow
              key={change.id}
              title={
                change.into_name
                  ? `Merged “${change.name}” into “${change.into_name}”`
                  : `Deleted “${change.name}”`
              }
              about={describe(change)}
              question={`Bring “${change.name}” back?`}
              isUndoing={change.undoing || (undo.isPending && undo.variables === change.id)}
              isUndone={change.undone_at !== null}
              onUndo={() => undo.mutate(change.id)}
            >
              It returns with its labels, votes and gold questions. Answers given since stay.
            </UndoRow>
          ))}
        </ul>
      )}
    </>
  );
}
