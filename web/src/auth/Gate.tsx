import type { ReactNode } from "react";
import { Logo } from "../ui/Logo";
import "./gate.css";

/** The frame of the pages that come before a sign-in. */
export function Gate({ title, about, children }: { title: string; about?: ReactNode; children?: ReactNode }) {
  return (
    <main className="gate">
      <title>{`${title} · fewlabels`}</title>
      <Logo />
      <div className="card">
        <div className="stack tight">
          <h1>{title}</h1>
          {about && <p className="soft">{about}</p>}
        </div>
        {children}
      </div>
      <p className="soft small">Label the few examples that teach the model most.</p>
    </main>
  );
}
