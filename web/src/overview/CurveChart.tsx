import {
  Area,
  CartesianGrid,
  ComposedChart,
  Line,
  ReferenceLine,
  ResponsiveContainer,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import type { CurvePoint } from "../api/types";
import { outward, percent, plural } from "../lib/format";
import { useIsMultiLabel } from "../projects/queries";
import { AXIS, TEXT } from "../ui/chartStyle";

export default function CurveChart({ points, baseline }: { points: CurvePoint[]; baseline: number }) {
  const guess = useIsMultiLabel() ? "the most common answer" : "the largest class";
  return (
    <ResponsiveContainer>
      <ComposedChart
        data={points}
        margin={{ top: 8, right: 12, bottom: 0, left: 0 }}
        aria-label="Accuracy by number of labels"
      >
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          {...AXIS}
          dataKey="labels"
          type="number"
          domain={[0, "dataMax"]}
          allowDecimals={false}
          height={40}
          label={{ ...TEXT, value: "labels trained on", position: "insideBottom" }}
        />
        <YAxis {...AXIS} domain={[0, 1]} width={42} tickFormatter={(value: number) => percent(value)} />
        <Area
          dataKey={({ low, high }: CurvePoint) => [low, high]}
          stroke="none"
          fill="var(--accent)"
          fillOpacity={0.14}
          activeDot={false}
          isAnimationActive={false}
        />
        <ReferenceLine
          y={baseline}
          stroke="var(--ink-soft)"
          strokeDasharray="4 4"
          label={{ ...TEXT, value: `always guessing ${guess}`, position: "insideBottomRight" }}
        />
        <Line
          dataKey="estimate"
          stroke="var(--accent)"
          strokeWidth={2.5}
          dot={{ r: 3, fill: "var(--accent)" }}
          isAnimationActive={false}
        />
        <Tooltip
          cursor={{ stroke: "var(--line-strong)" }}
          isAnimationActive={false}
          content={({ payload }) => <PointTip point={payload[0]?.payload as CurvePoint | undefined} />}
        />
      </ComposedChart>
    </ResponsiveContainer>
  );
}

function PointTip({ point }: { point: CurvePoint | undefined }) {
  if (!point) return null;
  return (
    <p className="curve-tip small">
      <strong>{percent(point.estimate)}</strong> with {plural(point.labels, "label")} (
      {outward(point).join("–")}%)
    </p>
  );
}
