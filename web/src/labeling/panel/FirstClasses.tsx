import { Tags } from "lucide-react";
import { AddClasses } from "../../classes/AddClasses";
import { useCanAddClasses } from "../../classes/useAddClasses";
import { useMedium } from "../../media/media";
import { useIsMultiLabel } from "../../projects/queries";
import { Empty } from "../../ui/Empty";

export function FirstClasses() {
  const { says } = useMedium();
  const isMultiLabel = useIsMultiLabel();
  if (!useCanAddClasses()) {
    return (
      <Empty icon={Tags} title="No classes yet">
        An admin has to name them. They will appear here.
      </Empty>
    );
  }
  return (
    <div className="first-classes stack">
      <div className="stack tight">
        <h2>{isMultiLabel ? says.askForClasses : "What do you want to tell apart?"}</h2>
        <p className="soft">Name the classes, and each gets a key. Two are enough to start.</p>
      </div>
      <AddClasses />
    </div>
  );
}
