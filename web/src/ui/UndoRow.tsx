import type { ReactNode } from "react";
import { ConfirmButton } from "./ConfirmButton";
import { Spinner } from "./Loading";

interface Props {
  title: string;
  about: string;
  question: string;
  isUndoing: boolean;
  isUndone: boolean;
  onUndo: () => void;
  /** What the undo will do. */
  children: ReactNode;
}

export function UndoRow({ title, about, question, isUndoing, isUndone, onUndo, children }: Props) {
  return (
    <li>
      <div className="grow">
        <h3 className="clip">{title}</h3>
        <p className="soft small">{about}</p>
      </div>
      {isUndoing ? (
        <Spinner />
      ) : isUndone ? (
        <span className="badge">undone</span>
      ) : (
        <ConfirmButton verb="Undo" question={question} onConfirm={onUndo}>
          {children}
        </ConfirmButton>
      )}
    </li>
  );
}
