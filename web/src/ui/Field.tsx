import { type ComponentProps, type ReactNode, useId } from "react";

interface Labeled {
  label: string;
  hint?: ReactNode;
}

interface FrameProps extends Labeled {
  control: (props: { id: string; className: string; "aria-describedby"?: string }) => ReactNode;
}

function Frame({ label, hint, control }: FrameProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, className: "input", "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="soft small">
          {hint}
        </p>
      )}
    </div>
  );
}

export function Field({ label, hint, ...input }: Labeled & ComponentProps<"input">) {
  return <Frame label={label} hint={hint} control={(props) => <input {...props} {...input} />} />;
}

export function TextArea({ label, hint, ...area }: Labeled & ComponentProps<"textarea">) {
  return <Frame label={label} hint={hint} control={(props) => <textarea {...props} {...area} />} />;
}

export function Select({ label, hint, ...select }: Labeled & ComponentProps<"select">) {
  return <Frame label={label} hint={hint} control={(props) => <select {...props} {...select} />} />;
}

/** A checkbox, or with `type="radio"` one of several. */
export function Choice({ label, hint, ...input }: Labeled & ComponentProps<"input">) {
  return (
    <label className="choice">
      <input type="checkbox" {...input} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}
