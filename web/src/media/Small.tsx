import { useMedium } from "./media";
import type { SmallProps } from "./medium";

/** An item of this project, at the size that the styles around it give. */
export function Small(props: SmallProps) {
  const medium = useMedium();
  return <medium.Small {...props} />;
}
