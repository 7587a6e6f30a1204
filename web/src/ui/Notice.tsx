import { CircleAlert, Info } from "lucide-react";
import type { ReactNode } from "react";
import { messageOf } from "../lib/format";

/** One that `scrolls` must be within the keyboard's reach. */
export function Notice({ children, scrolls }: { children: ReactNode; scrolls?: boolean }) {
  return (
    <div className="notice" role="status" tabIndex={scrolls ? 0 : undefined}>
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
