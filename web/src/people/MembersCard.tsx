import { useMutation, useQuery } from "@tanstack/react-query";
import { allPages, api, inProject, unwrap } from "../api/client";
import { refresh } from "../api/queryClient";
import type { Member } from "../api/types";
import { Card } from "../ui/Card";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { PersonRow } from "./PersonRow";
import { useUsers } from "./useUsers";

export function MembersCard({ projectId }: { projectId: string }) {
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
    mutationFn: async ({ userId, role }: { userId: string; role: Member["project_role"] | null }) => {
      const path = "/api/v1/projects/{project_id}/members/{user_id}";
      const params = { path: { project_id: projectId, user_id: userId } };
      await (role ? unwrap(api.PUT(path, { params, body: { role } })) : unwrap(api.DELETE(path, { params })));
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
      about="Admins can in every project. Reviewers also settle disputes. Removing someone keeps their labels."
    >
      <ErrorNotice error={change.error ?? members.error} />
      <ul className="list">
        {users
          .filter((user) => user.role === "admin")
          .map((user) => (
            <PersonRow key={user.id} user={user} />
          ))}
        {annotators.map((user) => (
          <PersonRow key={user.id} user={user} roleless>
            <select
              className="input member-role"
              aria-label={`Role of ${user.display_name}`}
              value={user.project_role}
              onChange={(event) =>
                change.mutate({ userId: user.id, role: event.target.value as Member["project_role"] })
              }
            >
              <option value="annotator">Annotator</option>
              <option value="reviewer">Reviewer</option>
            </select>
            <button
              className="button quiet"
              aria-label={`Remove ${user.display_name}`}
              onClick={() => change.mutate({ userId: user.id, role: null })}
            >
              Remove
            </button>
          </PersonRow>
        ))}
      </ul>
      {members.data && outsiders.length > 0 && (
        <Form
          className="row"
          onValues={(value) => change.mutate({ userId: value("user"), role: "annotator" })}
        >
          <select className="input grow" name="user" aria-label="Annotator to add">
            {outsiders.map(({ id, display_name }) => (
              <option key={id} value={id}>
                {display_name}
              </option>
            ))}
          </select>
          <button className="button">Add to the project</button>
        </Form>
      )}
    </Card>
  );
}
