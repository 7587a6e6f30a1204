import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { allPages, api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { useUser } from "../auth/session";
import { dateTime } from "../lib/format";
import { useUsers } from "../people/useUsers";
import { Card } from "../ui/Card";
import { ConfirmButton } from "../ui/ConfirmButton";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Secret } from "../ui/Secret";

export function TokensPage() {
  const [userId, setUserId] = useState(useUser().id);
  const users = useUsers().data ?? [];
  const owner = users.length > 1 && (
    <select
      className="input"
      aria-label="Whose tokens"
      value={userId}
      onChange={(event) => setUserId(event.target.value)}
    >
      {users.map(({ id, display_name }) => (
        <option key={id} value={id}>
          {display_name}
        </option>
      ))}
    </select>
  );
  return (
    <Page
      title="Tokens"
      about={
        <>
          For scripts, the Python client and the <a href="/docs">REST API</a>.
        </>
      }
      narrow
    >
      <Card
        title="API tokens"
        about="A token may do all that its user may do. One made for someone else lasts while its maker is an admin."
        action={owner}
      >
        <Tokens key={userId} userId={userId} />
      </Card>
    </Page>
  );
}

function Tokens({ userId }: { userId: string }) {
  const path = { user_id: userId };
  const users = useUsers().data;
  const nameOf = (id?: string) => users?.find((user) => user.id === id)?.display_name;
  const tokens = useQuery({
    queryKey: ["tokens", userId],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/users/{user_id}/tokens", { params: { path, query: { cursor } } }),
      ),
  });
  const create = useMutation({
    mutationFn: (name: string) =>
      unwrap(api.POST("/api/v1/users/{user_id}/tokens", { params: { path }, body: { name } })),
    onSuccess: () => refresh("tokens", userId),
  });
  const revoke = useMutation({
    mutationFn: (id: string) =>
      unwrap(api.DELETE("/api/v1/tokens/{token_id}", { params: { path: { token_id: id } } })),
    onSuccess: (_, id) => {
      if (id === create.data?.id) create.reset();
      return refresh("tokens", userId);
    },
  });
  return (
    <>
      <Form
        className="row"
        onValues={(value, form) => create.mutate(value("name").trim(), { onSuccess: () => form.reset() })}
      >
        <input
          className="input"
          name="name"
          aria-label="Token name"
          placeholder="What will use it?"
          autoComplete="off"
          required
        />
        <button className="button primary" disabled={create.isPending}>
          Create token
        </button>
      </Form>
      <ErrorNotice error={create.error ?? revoke.error ?? tokens.error} />
      {create.data && (
        <Secret
          label="New token"
          value={create.data.token}
          hint="Copy it now: it is shown this once. Send it as “Authorization: Bearer TOKEN”."
        />
      )}
      {tokens.data?.length === 0 && <p className="soft">No tokens yet.</p>}
      <ul className="list">
        {tokens.data?.map(({ id, name, created_at, issuers }) => (
          <li key={id}>
            <div className="grow">
              <p className="clip">{name}</p>
              <p className="soft small">
                Created {dateTime(created_at)}
                {nameOf(issuers.at(-1)) && ` by ${nameOf(issuers.at(-1))}`}
              </p>
            </div>
            <ConfirmButton verb="Revoke" question={`Revoke “${name}”?`} onConfirm={() => revoke.mutate(id)}>
              Whatever uses this token stops working at once.
            </ConfirmButton>
          </li>
        ))}
      </ul>
    </>
  );
}
