import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Role } from "../api/types";
import { Card } from "../ui/Card";
import { Dialog } from "../ui/Dialog";
import { Choice, Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { InvitationsCard } from "./InvitationsCard";
import { PersonRow } from "./PersonRow";
import { useUsers } from "./useUsers";

export function TeamPage() {
  const users = useUsers();
  const [creating, setCreating] = useState(false);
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
            <PersonRow key={user.id} user={user} />
          ))}
        </ul>
      </Card>
      <InvitationsCard title="Invite an admin" about="Admins see and change every project." role="admin" />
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
        <Field
          label="Password"
          name="password"
          type="password"
          autoComplete="new-password"
          hint="At least 8 characters."
          minLength={8}
          required
        />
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
