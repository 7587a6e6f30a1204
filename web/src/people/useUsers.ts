import { useQuery } from "@tanstack/react-query";
import { allPages, api } from "../api/client";

export function useUsers() {
  return useQuery({
    queryKey: ["users"],
    queryFn: () => allPages((cursor) => api.GET("/api/v1/users", { params: { query: { cursor } } })),
    refetchInterval: 5000,
  });
}
