import { CartesianGrid, Legend, Line, LineChart, ResponsiveContainer, XAxis, YAxis } from "recharts";
import type { Model } from "../api/types";
import { percent } from "../lib/format";
import { AXIS, TEXT } from "../ui/chartStyle";

const COLOURS = ["var(--accent)", "var(--model-ink)", "var(--ink-soft)"];

export default function LossChart({ points }: { points: Model["losses"] }) {
  const names = [...new Set(points.flatMap(Object.keys))].filter((name) => name !== "progress");
  return (
    <ResponsiveContainer>
      <LineChart data={points} margin={{ top: 8, right: 20, bottom: 0, left: 0 }} aria-label="Loss curve">
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          {...AXIS}
          dataKey="progress"
          type="number"
          domain={[0, 1]}
          tickFormatter={(v: number) => percent(v)}
        />
        <YAxis {...AXIS} width={42} />
        <Legend iconType="plainline" wrapperStyle={{ fontSize: TEXT.fontSize }} />
        {names.map((name, index) => (
          <Line
            key={name}
            dataKey={name}
            name={`${name} loss`}
            stroke={COLOURS[index]}
            strokeWidth={2}
            dot={false}
            isAnimationActive={false}
          />
        ))}
      </LineChart>
    </ResponsiveContainer>
  );
}
