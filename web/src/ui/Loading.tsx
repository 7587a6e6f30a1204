import { LoaderCircle } from "lucide-react";

export function Spinner() {
  return <LoaderCircle className="spinner" />;
}

export function Loading({ children = "Loading" }: { children?: string }) {
  return (
    <div className="loading row" role="status">
      <Spinner />
      {children}
    </div>
  );
}
