import { useQuery } from "@tanstack/react-query";
import { api, deadline, unwrap } from "../../api/client";
import type { Item } from "../medium";

export async function fetchText(image_id: string): Promise<string> {
  const request = { params: { path: { image_id } }, signal: deadline() };
  return (await unwrap(api.GET("/api/v1/images/{image_id}/text", request))).text;
}

/** The item's own text, or else the server's. */
export function useText({ id, text }: Item): { text: string | undefined; hasFailed: boolean } {
  const { data, isError } = useQuery({
    queryKey: ["text", id],
    queryFn: () => fetchText(id),
    enabled: text == null,
    staleTime: Infinity,
  });
  return { text: text ?? data, hasFailed: text == null && isError };
}
