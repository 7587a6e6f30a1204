import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  icon: LucideIcon;
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, actions, children }: Props) {
  return (
    <div className="empty">
      <div className="empty-icon">
        <Icon />
      </div>
      <h2>{title}</h2>
      <p className="soft">{children}</p>
      {actions && <div className="row wrap">{actions}</div>}
    </div>
  );
}
