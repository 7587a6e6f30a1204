import type { LucideIcon } from "lucide-react";
import { type ComponentProps, memo } from "react";

/** A button of the stage. */
export function Tool({
  icon: Icon,
  label,
  ...button
}: { icon: LucideIcon; label: string } & ComponentProps<"button">) {
  return (
    <button className="button quiet icon" title={label} aria-label={label} {...button}>
      <StillIcon icon={Icon} />
    </button>
  );
}

const StillIcon = memo(function StillIcon({ icon: Icon }: { icon: LucideIcon }) {
  return <Icon />;
});
