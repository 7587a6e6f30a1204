import { useMutation } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Role, User } from "../api/types";
import { NewPassword } from "../auth/NewPassword";
import { plural } from "../lib/format";
import { Dialog } from "../ui/Dialog";
import { Choice } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice, Notice } from "../ui/Notice";

export function AccountDialog({ user, onClose }: { user: User; onClose: () => void }) {
  const params = { path: { user_id: user.id } };
  const change = useMutation({
    mutationFn: (body: { name?: string; disabled?: boolean; password?: string; role?: Role }) =>
      unwrap(api.PATCH("/api/v1/users/{user_id}", { params, body })),
    onSuccess: () => Promise.all(["users", "invitations", "tokens"].map((key) => refresh(key))),
  });
  const revoke = useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/users/{user_id}/tokens", { params })),
    onSuccess: () => refresh("tokens"),
  });
  const shown = { ...user, ...(change.isPending ? change.variables : {}) };
  return (
    <Dialog title={user.display_name} onClose={onClose}>
      <Form className="row" onValues={(value) => change.mutate({ name: value("name") })}>
        <input
          key={user.name}
          className="input"
          name="name"
          aria-label="Name"
          defaultValue={user.name}
          autoComplete="off"
          required
        />
        <button className="button" disabled={change.isPending}>
          Rename
        </button>
      </Form>
      <Choice
        label="Admin"
        hint="Sees and changes every project. Taking this away ends the links and tokens that they made for others."
        checked={shown.role === "admin"}
        onChange={(event) => change.mutate({ role: event.target.checked ? "admin" : "annotator" })}
      />
      <Choice
        label="Disabled"
        hint="Shuts them out at once, and ends those links and tokens too. Their labels stay."
        checked={shown.disabled}
        onChange={(event) => change.mutate({ disabled: event.target.checked })}
      />
      <Form
        onValues={(value, form) =>
          change.mutate({ password: value("password") }, { onSuccess: () => form.reset() })
        }
      >
        <NewPassword label="New password" />
        <div className="row wrap">
          <button className="button" disabled={change.isPending}>
            Reset password
          </button>
          <button className="button" type="button" onClick={() => revoke.mutate()}>
            Revoke all tokens and sessions
          </button>
        </div>
      </Form>
      {change.isSuccess && change.variables.password && (
        <Notice>The password is set, and their browsers are signed out.</Notice>
      )}
      {revoke.data && (
        <Notice>Revoked {plural(revoke.data.revoked, "token or session", "tokens and sessions")}.</Notice>
      )}
      <ErrorNotice error={change.error ?? revoke.error} />
    </Dialog>
  );
}
