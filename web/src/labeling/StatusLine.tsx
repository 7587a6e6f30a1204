import { Keyboard } from "lucide-react";
import { count } from "../lib/format";
import { describeOrder } from "../projects/order";
import { useStatus } from "../projects/queries";
import { Notice } from "../ui/Notice";

export function StatusLine({ onHelp }: { onHelp: () => void }) {
  const status = useStatus();
  return (
    <div className="status-line row small">
      {status && (
        <div className="grow">
          <p className="numeric">
            <strong>{count(status.labeled)}</strong> of {count(status.images)} labeled
          </p>
          <p className="status-order soft" data-order={status.order}>
            {describeOrder(status)}
          </p>
        </div>
      )}
      <button className="button quiet" onClick={onHelp}>
        <Keyboard /> Keys <kbd aria-hidden>?</kbd>
      </button>
    </div>
  );
}

export function StatusNotice() {
  const notice = useStatus()?.notice;
  return notice ? <Notice>{notice}</Notice> : null;
}
