export function Meter({ fraction, label }: { fraction: number; label: string }) {
  const percent = Math.min(100, 100 * (fraction || 0));
  return (
    <div className="meter" role="progressbar" aria-label={label} aria-valuenow={Math.round(percent)}>
      <div style={{ width: `${percent}%` }} />
    </div>
  );
}
