import { Field } from "../ui/Field";

export function NewPassword({ label = "Password" }: { label?: string }) {
  return (
    <Field
      label={label}
      name="password"
      type="password"
      autoComplete="new-password"
      hint="At least 8 characters."
      minLength={8}
      required
    />
  );
}
