import type { ReactNode } from "react";
import { percent } from "../lib/format";

interface Props {
  legend: string;
  usual: number[];
  value: number;
  onChange: (share: number) => void;
  children: ReactNode;
}

/** The usual shares, and any other that was set over the API. */
export function ShareChoice({ legend, usual, value, onChange, children }: Props) {
  const shares = [...new Set([...usual, value])].sort((a, b) => a - b);
  const caption = (share: number) =>
    share === 0
      ? "None"
      : share === 1
        ? "All"
        : usual.includes(share)
          ? `1 in ${1 / share}`
          : percent(share, 1);
  return (
    <fieldset className="choices">
      <legend>{legend}</legend>
      <div className="segments">
        {shares.map((share) => (
          <button key={share} aria-pressed={share === value} onClick={() => onChange(share)}>
            {caption(share)}
          </button>
        ))}
      </div>
      <p className="soft small">{children}</p>
    </fieldset>
  );
}
