import { QueryClient } from "@tanstack/react-query";
import { ApiError } from "./errors";

export const queryClient = new QueryClient({
  defaultOptions: {
    // The browser's idea of "offline" says nothing about a server on this machine.
    queries: {
      networkMode: "always",
      staleTime: 1000,
      retry: (count, error) => !(error instanceof ApiError) && count < 2,
    },
    mutations: { networkMode: "always" },
  },
});

export const SESSION_KEY = ["session"];

/** Any request may be the one to find that the sign-in has ended. */
export function noteStatus(status: number): void {
  if (status === 401) queryClient.setQueryData(SESSION_KEY, null);
}

export function refresh(...queryKey: string[]): Promise<void> {
  return queryClient.invalidateQueries({ queryKey });
}
