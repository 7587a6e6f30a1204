import { useMutation } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { ErrorNotice } from "../ui/Notice";
import { NewPassword } from "./NewPassword";

export function PasswordDialog({ onClose }: { onClose: () => void }) {
  const change = useMutation({
    mutationFn: (body: { old_password: string; password: string }) =>
      unwrap(api.PUT("/api/v1/session/password", { body })),
    onSuccess: onClose,
  });
  return (
    <Dialog title="Change your password" onClose={onClose}>
      <Form onValues={(value) => change.mutate({ old_password: value("old"), password: value("password") })}>
        <Field label="Old password" name="old" type="password" autoComplete="current-password" required />
        <NewPassword label="New password" />
        <ErrorNotice error={change.error} />
        <div>
          <button className="button primary" disabled={change.isPending}>
            Change it
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
