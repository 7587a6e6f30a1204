import { Check, Copy } from "lucide-react";
import { useRef, useState } from "react";

/** A value that is shown once, with a button that copies it. */
export function Secret({ label, value, hint }: { label: string; value: string; hint: string }) {
  const input = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState<string>();

  async function copy() {
    input.current?.select();
    try {
      await navigator.clipboard.writeText(value);
      setCopied(value);
    } catch {
      // Plain HTTP has no clipboard API.
      if (document.execCommand("copy")) setCopied(value);
    }
  }

  return (
    <div className="stack tight">
      <div className="row">
        <input
          ref={input}
          className="input"
          aria-label={label}
          value={value}
          readOnly
          onFocus={(event) => event.target.select()}
        />
        <button className="button" onClick={() => void copy()}>
          {copied === value ? <Check /> : <Copy />}
          {copied === value ? "Copied" : "Copy"}
        </button>
      </div>
      <p className="soft small">{hint}</p>
    </div>
  );
}
