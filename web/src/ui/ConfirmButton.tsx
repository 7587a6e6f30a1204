import { type ReactNode, useState } from "react";
import { Dialog } from "./Dialog";

interface Props {
  verb: string;
  question: string;
  onConfirm: () => void;
  /** What will follow. */
  children: ReactNode;
}

export function ConfirmButton({ verb, question, onConfirm, children }: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button className="button quiet" onClick={() => setAsking(true)}>
        {verb}
      </button>
      {asking && (
        <Dialog title={question} onClose={() => setAsking(false)}>
          <p>{children}</p>
          <div className="row">
            <button className="button" onClick={() => setAsking(false)}>
              Cancel
            </button>
            <button
              className="button primary"
              onClick={() => {
                setAsking(false);
                onConfirm();
              }}
            >
              {verb}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
