import { Dialog } from "../ui/Dialog";
import { AddClasses } from "./AddClasses";

export function AddClassesDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Add classes" onClose={onClose}>
      <AddClasses onAdded={onClose} />
    </Dialog>
  );
}
