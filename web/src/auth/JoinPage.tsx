import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useLocation, useNavigate } from "react-router";
import { api, unwrap } from "../api/client";
import { isRefusal } from "../api/errors";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Loading } from "../ui/Loading";
import { ErrorNotice } from "../ui/Notice";
import { NewPassword } from "./NewPassword";
import { Gate } from "./Gate";
import { sessionQuery, switchUser } from "./session";
import { SignIn } from "./SignIn";

export function JoinPage() {
  const secret = useLocation().hash.slice(1);
  const navigate = useNavigate();
  const session = useQuery(sessionQuery);
  const [account, setAccount] = useState<"new" | "existing">();
  const join = useMutation({
    mutationFn: (credentials?: { name: string; password: string }) =>
      credentials
        ? unwrap(api.POST("/api/v1/invitations/accept", { body: { secret, ...credentials } }))
        : unwrap(api.POST("/api/v1/invitations/join", { body: { secret } })),
    onSuccess: ({ user, project_id }) => {
      switchUser(user);
      void navigate(project_id ? `/projects/${project_id}/label` : "/", { replace: true });
    },
  });
  const invitation = useQuery({
    queryKey: ["invitation", secret],
    queryFn: () => unwrap(api.POST("/api/v1/invitations/preview", { body: { secret } })),
    staleTime: Infinity,
    // Joining uses the link up.
    enabled: join.isIdle || join.isError,
  });

  if (invitation.error) {
    return (
      <Gate title={isRefusal(invitation.error) ? "This link does not work" : "The invitation did not load"}>
        <ErrorNotice error={invitation.error} />
        <Link className="button primary" to="/">
          {session.data ? "Go to your projects" : "Sign in"}
        </Link>
      </Gate>
    );
  }
  if (!invitation.data || session.isPending || join.isSuccess) return <Loading />;

  const { first_admin, project_name, role } = invitation.data;
  const title = first_admin ? "Welcome" : `Join ${project_name ?? "fewlabels"}`;
  const invited = role === "admin" ? "You are invited as an admin." : "You are invited to label.";
  if (account === "existing" && !session.data) return <SignIn />;
  if (session.data && account !== "new" && !first_admin) {
    return (
      <Gate title={title} about={invited}>
        <ErrorNotice error={join.error} />
        <button className="button primary" disabled={join.isPending} onClick={() => join.mutate(undefined)}>
          <span className="clip">Join as {session.data.display_name}</span>
        </button>
        <button className="button quiet" onClick={() => setAccount("new")}>
          Create another account
        </button>
      </Gate>
    );
  }
  return (
    <Gate title={title} about={first_admin ? "Create the admin account of this server." : invited}>
      <Form onValues={(value) => join.mutate({ name: value("name").trim(), password: value("password") })}>
        <Field label="Name" name="name" autoComplete="username" autoCapitalize="none" required autoFocus />
        <NewPassword />
        <ErrorNotice error={join.error} />
        <button className="button primary" disabled={join.isPending}>
          Create account
        </button>
      </Form>
      {!first_admin && (
        <button className="button quiet" onClick={() => setAccount("existing")}>
          I already have an account
        </button>
      )}
    </Gate>
  );
}
