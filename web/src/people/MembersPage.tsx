import { useMutation, useQuery } from "@tanstack/react-query";
import { allPages, api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import { useProject } from "../projects/queries";
import { Card } from "../ui/Card";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { InvitationsCard } from "./InvitationsCard";
import { PersonRow } from "./PersonRow";
import { useUsers } from "./useUsers";

export function MembersPage() {
  const { id } = useProject();
  return (
    <Page title="People" about="Any number can label at once. No two get the same image." narrow>
      <InvitationsCard
        title="Invite an annotator"
        about="Each link lets one person join this project."
        role="annotator"
        projectId={id}
      />
      <MembersCard projectId={id} />
    </Page>
  );
}

function MembersCard({ projectId }: { projectId: string }) {
  const users = useUsers().data ?? [];
  const members = useQuery({
    queryKey: ["members", projectId],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/api/v1/projects/{project_id}/members", {
          params: { ...inProject(projectId), query: { cursor } },
        }),
      ),
    refetchInterval: 5000,
  });
  const change = useMutation({
    mutationFn: async ({ userId, member }: { userId: string; member: boolean }) => {
      const path = "/api/v1/projects/{project_id}/members/{user_id}";
      const params = { path: { project_id: projectId, user_id: userId } };
      await (member ? unwrap(api.PUT(path, { params, body: {} })) : unwrap(api.DELETE(path, { params })));
    },
    onSuccess: () => refresh("members", projectId),
  });
  const annotators = members.data?.filter((user) => user.role !== "admin") ?? [];
  const outsiders = users.filter(
    (user) => user.role !== "admin" && !annotators.some(({ id }) => id === user.id),
  );
  return (
    <Card
      title="Who can label here"
      about="Admins can in every project. Removing someone keeps their labels."
    >
      <ErrorNotice error={change.error ?? members.error} />
      <ul className="list">
        {users
          .filter((user) => user.role === "admin")
          .map((user) => (
            <PersonRow key={user.id} user={user} />
          ))}
        {annotators.map((user) => (
          <PersonRow key={user.id} user={user}>
            <button
              className="button quiet"
              aria-label={`Remove ${user.name}`}
              onClick={() => change.mutate({ userId: user.id, member: false })}
            >
              Remove
            </button>
          </PersonRow>
        ))}
      </ul>
      {members.data && outsiders.length > 0 && (
        <Form className="row" onValues={(value) => change.mutate({ userId: value("user"), member: true })}>
          <select className="input grow" name="user" aria-label="Annotator to add">
            {outsiders.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
          <button className="button">Add to the project</button>
        </Form>
      )}
    </Card>
  );
}
