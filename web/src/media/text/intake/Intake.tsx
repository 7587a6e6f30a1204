import { useStore } from "../../../lib/store";
import { useProject } from "../../../projects/queries";
import { chosenTables } from "./chosenTables";
import { PasteTexts } from "./PasteTexts";
import { TableDialog } from "./TableDialog";
import "./intake.css";

export function Intake({ domain }: { domain: string }) {
  const { id } = useProject();
  const waiting = useStore(chosenTables).waiting.filter(({ projectId }) => projectId === id);
  const [table] = waiting;
  return (
    <>
      <PasteTexts domain={domain} />
      {table && (
        <TableDialog
          key={table.serial}
          table={table}
          following={waiting.length - 1}
          onDone={() => chosenTables.remove([table])}
          onClose={() => chosenTables.remove(waiting)}
        />
      )}
    </>
  );
}
