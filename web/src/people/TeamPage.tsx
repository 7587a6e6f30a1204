import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Role } from "../api/types";
import { NewPassword } from "../auth/NewPassword";
import { useUser } from "../auth/session";
import { Card } from "../ui/Card";
import { Dialog } from "../ui/Dialog";
import { Choice, Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { AccountDialog } from "./AccountDialog";
import { InvitationsCard } from "./InvitationsCard";
import { PersonRow } from "./PersonRow";
import { useUsers } from "./useUsers";

export function TeamPage() {
  const users = useUsers();
  const [creating, setCreating] = useState(false);
  const me = useUser();
  const [managedId, setManagedId] = useState<string>();
  const managed = users.data?.find(({ id }) => id === managedId);
  const create = (
    <button className="button" onClick={() => setCreating(true)}>
      <Plus /> New account
    </button>
  );
  return (
    <Page title="Team" about="Everyone with an account on this server." narrow>
      <Card title="Accounts" about="To invite an annotator, open a project's People page." action={create}>
        <ErrorNotice error={users.error} />
        <ul className="list">
          {users.data?.map((user) => (
            <PersonRow key={user.id} user={user}>
              <button
                className="button quiet"
                aria-label={`Manage ${user.display_name}`}
                disabled={user.id === me.id}
                onClick={() => setManagedId(user.id)}
              >
                Manage
              </button>
            </PersonRow>
          ))}
        </ul>
      </Card>
      <InvitationsCard title="Invite an admin" about="Admins see and change every project." role="admin" />
      {managed && <AccountDialog user={managed} onClose={() => setManagedId(undefined)} />}
      {creating && <NewAccountDialog onClose={() => setCreating(false)} />}
    </Page>
  );
}

function NewAccountDialog({ onClose }: { onClose: () => void }) {
  const create = useMutation({
    mutationFn: (body: { name: string; password: string; role: Role }) =>
      unwrap(api.POST("/api/v1/users", { body })),
    onSuccess: () => refresh("users").then(onClose),
  });
  return (
    <Dialog title="New account" onClose={onClose}>
      <Form
        onValues={(value) =>
          create.mutate({
            name: value("name").trim(),
            password: value("password"),
            role: value("admin") ? "admin" : "annotator",
          })
        }
      >
        <Field label="Name" name="name" autoComplete="off" required />
        <NewPassword />
        <Choice
          label="Admin"
          name="admin"
          hint="Otherwise an annotator, who can only label, in the projects that you add them to."
        />
        <ErrorNotice error={create.error} />
        <div>
          <button className="button primary" disabled={create.isPending}>
            Create account
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
