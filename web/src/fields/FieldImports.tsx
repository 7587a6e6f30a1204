import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { allPages, api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { dateTime } from "../lib/format";
import { useStore } from "../lib/store";
import { useNoun } from "../media/nouns";
import { useProject } from "../projects/queries";
import { ErrorNotice } from "../ui/Notice";
import { UndoRow } from "../ui/UndoRow";
import { uploaderOf } from "../upload/uploaders";

export function fieldsChanged(projectId: string): Promise<unknown> {
  return Promise.all(["field-imports", "project", "gallery"].map((key) => refresh(key, projectId)));
}

export function FieldImports({ onUndo }: { onUndo: () => void }) {
  const noun = useNoun();
  const { id } = useProject();
  // An upload's domain can replace that of images which the pool had already.
  const { phase } = useStore(uploaderOf(id));
  useEffect(() => void fieldsChanged(id), [id, phase]);
  const imports = useQuery({
    queryKey: ["field-imports", id],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/projects/{project_id}/field-imports", {
          params: { ...inProject(id), query: { cursor } },
        }),
      ),
    refetchInterval: ({ state }) => (state.data?.some((one) => one.undoing) ? 1000 : false),
  });
  const undo = useMutation({
    mutationFn: (import_id: string) =>
      unwrap(api.POST("/api/v1/field-imports/{import_id}/undo", { params: { path: { import_id } } })),
    onSuccess: onUndo,
    onSettled: () => fieldsChanged(id),
  });
  return (
    <>
      {imports.data && imports.data.length > 0 && (
        <>
          <h3 className="soft">Changes</h3>
          <ul className="list scrolls" aria-label="Imported tables">
            {imports.data.map((one) => (
              <UndoRow
                key={one.id}
                title={one.name}
                about={`${one.fields.join(", ")} · ${noun.count(one.images)} · ${dateTime(one.created_at)}`}
                question={`Take back ${one.name}?`}
                isUndoing={one.undoing || (undo.isPending && undo.variables === one.id)}
                isUndone={one.undone_at !== null}
                onUndo={() => undo.mutate(one.id)}
              >
                Values that it replaced return, and those from later imports and uploads stay. Groups follow.
              </UndoRow>
            ))}
          </ul>
        </>
      )}
      <ErrorNotice error={undo.error ?? imports.error} />
    </>
  );
}
