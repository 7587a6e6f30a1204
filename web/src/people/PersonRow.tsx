import type { ReactNode } from "react";
import type { User } from "../api/types";

export function PersonRow({ user, children }: { user: User; children?: ReactNode }) {
  return (
    <li>
      <span className="avatar" aria-hidden>
        {[...user.name][0]}
      </span>
      <span className="clip grow">{user.name}</span>
      {children}
      <span className={user.role === "admin" ? "badge good" : "badge"}>{user.role}</span>
    </li>
  );
}
