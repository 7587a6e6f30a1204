import { lazy, Suspense } from "react";
import type { Model } from "../api/types";
import { Loading } from "../ui/Loading";

const LossChart = lazy(() => import("./LossChart"));

export function Losses({ points }: { points: Model["losses"] }) {
  if (points.length < 2) return null;
  return (
    <div className="losses">
      <Suspense fallback={<Loading />}>
        <LossChart points={points} />
      </Suspense>
    </div>
  );
}
