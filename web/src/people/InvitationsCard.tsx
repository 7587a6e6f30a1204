import { useMutation, useQuery } from "@tanstack/react-query";
import { Link2 } from "lucide-react";
import { allPages, api, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Role } from "../api/types";
import { dateTime } from "../lib/format";
import { Card } from "../ui/Card";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Secret } from "../ui/Secret";

interface Props {
  title: string;
  about: string;
  role: Role;
  /** Without one, the card lists the open links of every project. */
  projectId?: string;
}

function isLoopback(url: string): boolean {
  return /^(localhost|127\..*|\[::1\])$/.test(new URL(url).hostname);
}

export function InvitationsCard({ title, about, role, projectId }: Props) {
  const open = useQuery({
    queryKey: ["invitations", projectId],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/invitations", { params: { query: { cursor, project_id: projectId } } }),
      ),
    refetchInterval: 5000,
  });
  const create = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/invitations", { body: { role, project_id: projectId } })),
    onSuccess: () => refresh("invitations"),
  });
  const withdraw = useMutation({
    mutationFn: (id: string) =>
      unwrap(api.DELETE("/api/v1/invitations/{invitation_id}", { params: { path: { invitation_id: id } } })),
    onSuccess: (_, id) => {
      if (id === create.data?.id) create.reset();
      return refresh("invitations");
    },
  });
  const button = (
    <button className="button primary" disabled={create.isPending} onClick={() => create.mutate()}>
      <Link2 /> Create a link
    </button>
  );
  return (
    <Card title={title} about={about} action={button}>
      <ErrorNotice error={create.error ?? withdraw.error ?? open.error} />
      {create.data && (
        <Secret label="Invitation link" value={create.data.url} hint="Copy it now: it is shown this once." />
      )}
      {create.data && isLoopback(create.data.url) && (
        <Notice>
          This link works on this computer only. To let others in, start with{" "}
          <code>fewlabels up --host 0.0.0.0</code>.
        </Notice>
      )}
      {open.data && open.data.length > 0 && (
        <ul className="list" aria-label="Unused links">
          {open.data.map((invitation) => (
            <li key={invitation.id}>
              <span className="grow">
                Unused link for an {invitation.role}{" "}
                <span className="soft small">until {dateTime(invitation.expires_at)}</span>
              </span>
              <button className="button quiet" onClick={() => withdraw.mutate(invitation.id)}>
                Withdraw
              </button>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
