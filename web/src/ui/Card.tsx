import { type ReactNode, useId } from "react";

interface Props {
  title: string;
  about?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

export function Card({ title, about, action, children }: Props) {
  const titleId = useId();
  return (
    <section className="card" aria-labelledby={titleId}>
      <header>
        <div>
          <h2 id={titleId}>{title}</h2>
          {about && <p className="soft">{about}</p>}
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}
