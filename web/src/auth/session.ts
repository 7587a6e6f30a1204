import { queryOptions } from "@tanstack/react-query";
import { createContext, use } from "react";
import { api, unwrap } from "../api/client";
import { ApiError } from "../api/errors";
import { queryClient, SESSION_KEY } from "../api/queryClient";
import type { User } from "../api/types";
import { browserStorage } from "../lib/storage";

/** Tabs share one cookie. This key tells each of them whose it is now. */
export const COOKIE_OWNER_KEY = "fewlabels.user";

export const sessionQuery = queryOptions({
  queryKey: SESSION_KEY,
  queryFn: async (): Promise<User | null> => {
    try {
      const user = await unwrap(api.GET("/api/v1/session"));
      browserStorage.write(COOKIE_OWNER_KEY, user.id);
      return user;
    } catch (error) {
      if (error instanceof ApiError && error.status === 401) return null;
      throw error;
    }
  },
});

export function ownsCookie(userId: string): boolean {
  return (browserStorage.read<string>(COOKIE_OWNER_KEY) ?? userId) === userId;
}

/** After signing in or out: nothing that the last user loaded stays behind. */
export function switchUser(user: User | null): void {
  browserStorage.write(COOKIE_OWNER_KEY, user?.id ?? "");
  queryClient.removeQueries({ predicate: (query) => query.queryKey[0] !== SESSION_KEY[0] });
  queryClient.setQueryData(SESSION_KEY, user);
}

export const UserContext = createContext<User | null>(null);

export function useUser(): User {
  const user = use(UserContext);
  if (!user) throw new Error("useUser needs a signed-in page around it");
  return user;
}

export function useIsAdmin(): boolean {
  return useUser().role === "admin";
}
