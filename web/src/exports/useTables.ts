import { useQuery } from "@tanstack/react-query";
import { allPages, api, inProject } from "../api/client";
import { useMedium } from "../media/media";
import { useProject } from "../projects/queries";

/** The names of the uploaded tables, newest first. Undefined until they are known. */
export function useTables(): string[] | undefined {
  const [{ id }, { hasTables }] = [useProject(), useMedium()];
  const { data, isError } = useQuery({
    queryKey: ["tables", id],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/projects/{project_id}/tables", { params: { ...inProject(id), query: { cursor } } }),
      ),
    enabled: hasTables,
  });
  return !hasTables || isError ? [] : data && [...new Set(data.map(({ name }) => name))];
}
