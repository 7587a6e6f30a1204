import { useQuery } from "@tanstack/react-query";
import { allPages, api, inProject } from "../api/client";
import { useMedium } from "../media/media";
import { useProject } from "../projects/queries";

export type TableChoice = { id: string; label: string };

/** The uploaded tables, newest first. Undefined until they are known. */
export function useTables(): TableChoice[] | undefined {
  const [{ id }, { hasTables }] = [useProject(), useMedium()];
  const { data, isError } = useQuery({
    queryKey: ["tables", id],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/projects/{project_id}/tables", { params: { ...inProject(id), query: { cursor } } }),
      ),
    enabled: hasTables,
  });
  if (!hasTables || isError) return [];
  return data?.map(({ id, name, row_count, uploaded_at }) => {
    const hasNamesake = data.some((other) => other.name === name && other.id !== id);
    const about = `${row_count.toLocaleString()} rows, ${new Date(uploaded_at).toLocaleString()}`;
    return { id, label: hasNamesake ? `${name} (${about})` : name };
  });
}
