import { CircleAlert, Compass } from "lucide-react";
import { Link, useRouteError } from "react-router";
import { messageOf } from "../lib/format";
import { Empty } from "../ui/Empty";

export function NotFound({ children = "There is no page at this address." }: { children?: string }) {
  const home = (
    <Link className="button primary" to="/">
      Go to your projects
    </Link>
  );
  return (
    <Empty icon={Compass} title="Nothing here" actions={home}>
      {children}
    </Empty>
  );
}

export function Crashed() {
  const reload = (
    <button className="button primary" onClick={() => location.reload()}>
      Reload
    </button>
  );
  return (
    <Empty icon={CircleAlert} title="This page stopped working" actions={reload}>
      Your answers are kept. The cause: {messageOf(useRouteError())}
    </Empty>
  );
}
