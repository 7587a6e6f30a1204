export const TEXT = { fill: "var(--ink-soft)", fontSize: 12 };
export const AXIS = { tick: TEXT, tickLine: false, axisLine: false };
