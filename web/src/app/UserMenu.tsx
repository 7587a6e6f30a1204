import { useMutation } from "@tanstack/react-query";
import { BookOpen, KeyRound, LogOut } from "lucide-react";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import { PasswordDialog } from "../auth/PasswordDialog";
import { switchUser, useUser } from "../auth/session";
import { ErrorNotice } from "../ui/Notice";
import { applyTheme, storedTheme, THEMES } from "./theme";

export function UserMenu() {
  const user = useUser();
  const [theme, setTheme] = useState(storedTheme);
  const [changing, setChanging] = useState(false);
  const signOut = useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/session")),
    onSuccess: () => switchUser(null),
  });
  return (
    <>
      <button className="avatar" popoverTarget="user-menu" aria-label="Account and theme">
        {[...user.display_name][0]}
      </button>
      <div id="user-menu" className="user-menu" popover="auto">
        <div className="stack tight">
          <div className="row">
            <strong className="clip grow">{user.display_name}</strong>
            <span className="badge">{user.role}</span>
          </div>
          <div className="segments" role="group" aria-label="Theme">
            {THEMES.map((option) => (
              <button
                key={option}
                aria-pressed={option === theme}
                onClick={() => {
                  applyTheme(option);
                  setTheme(option);
                }}
              >
                {option}
              </button>
            ))}
          </div>
          <a className="button quiet" href="/docs">
            <BookOpen /> API reference
          </a>
          <button className="button quiet" onClick={() => setChanging(true)}>
            <KeyRound /> Change password
          </button>
          <button className="button quiet" onClick={() => signOut.mutate()}>
            <LogOut /> Sign out
          </button>
          <ErrorNotice error={signOut.error} />
        </div>
      </div>
      {changing && <PasswordDialog onClose={() => setChanging(false)} />}
    </>
  );
}
