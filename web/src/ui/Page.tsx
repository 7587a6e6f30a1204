import type { ReactNode } from "react";

interface Props {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  narrow?: boolean;
  children: ReactNode;
}

export function Page({ title, about, actions, narrow, children }: Props) {
  return (
    <main className={narrow ? "page narrow" : "page"}>
      <title>{`${title} · fewlabels`}</title>
      <header className="page-head">
        <div>
          <h1>{title}</h1>
          {about && <p className="soft">{about}</p>}
        </div>
        {actions && <div className="row wrap">{actions}</div>}
      </header>
      {children}
    </main>
  );
}
