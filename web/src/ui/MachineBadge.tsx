import { Bot } from "lucide-react";

export function MachineBadge({ children }: { children: string }) {
  return (
    <span className="badge machine" title="A certified machine label">
      <Bot aria-label="Machine label" />
      <span className="clip">{children}</span>
    </span>
  );
}
