import type { ComponentProps } from "react";

interface Props extends ComponentProps<"form"> {
  onValues: (valueOf: (name: string) => string, form: HTMLFormElement) => void;
}

export function Form({ onValues, className = "stack", ...form }: Props) {
  return (
    <form
      {...form}
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget);
        onValues((name) => (data.get(name) as string | null) ?? "", event.currentTarget);
      }}
    />
  );
}
