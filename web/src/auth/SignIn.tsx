import { useMutation } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import { plural } from "../lib/format";
import { browserStorage } from "../lib/storage";
import { OUTBOX_PREFIX } from "../outbox/outbox";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Gate } from "./Gate";
import { switchUser } from "./session";

export function SignIn() {
  const signIn = useMutation({
    mutationFn: (body: { name: string; password: string }) => unwrap(api.POST("/api/v1/session", { body })),
    onSuccess: switchUser,
  });
  const unsaved = browserStorage.keys(OUTBOX_PREFIX).length;
  return (
    <Gate title="Sign in">
      {unsaved > 0 && (
        <Notice>
          This browser holds {plural(unsaved, "unsaved answer")}. Each is sent when the person who gave it
          signs in.
        </Notice>
      )}
      <Form onValues={(value) => signIn.mutate({ name: value("name").trim(), password: value("password") })}>
        <Field label="Name" name="name" autoComplete="username" autoCapitalize="none" required autoFocus />
        <Field label="Password" name="password" type="password" autoComplete="current-password" required />
        <ErrorNotice error={signIn.error} />
        <button className="button primary" disabled={signIn.isPending}>
          Sign in
        </button>
      </Form>
      <p className="soft small">
        No account yet? Open the invitation link from your admin. On a first start, that link is printed by{" "}
        <code>fewlabels up</code>.
      </p>
    </Gate>
  );
}
