import { CircleAlert, Info } from "lucide-react";
import type { ReactNode } from "react";
import { messageOf } from "../lib/format";

export function Notice({ children }: { children: ReactNode }) {
  return (
    <div className="notice" role="status">
      <Info />
      <div className="grow">{children}</div>
    </div>
  );
}

/** Renders nothing without an error. */
export function ErrorNotice({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <div className="notice error" role="alert">
      <CircleAlert />
      <div className="grow">{messageOf(error)}</div>
    </div>
  );
}
