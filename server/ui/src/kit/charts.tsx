/** A small chart of recent values, scaled to the largest. */
export function Sparkline({ values, width, height }: { values: number[]; width: number; height: number }) {
  const most = Math.max(...values, 1e-9);
  const points = values.map((value, index) => `${index},${(height - 1 - (value / most) * (height - 2)).toFixed(1)}`).join(" ");
  const last = Math.max(values.length - 1, 1);
  return (
    <svg width={width} height={height} viewBox={`0 0 ${last} ${height}`} preserveAspectRatio="none" aria-hidden>
      <polygon points={`0,${height} ${points} ${last},${height}`} fill="var(--accent)" opacity={0.14} />
      <polyline points={points} fill="none" stroke="var(--accent)" strokeWidth={1.3} vectorEffect="non-scaling-stroke" />
    </svg>
  );
}

/** Shows how much of a limit is used, from 0 to 1. */
export function Meter({ share, label }: { share: number; label: string }) {
  const percent = Math.min(Math.round(share * 100), 100);
  const tone = share >= 1 ? "bad" : share >= 0.6 ? "warn" : "accent";
  return (
    <div className={`meter ${tone}`} role="meter" aria-label={label} aria-valuenow={percent} title={`${label}: ${percent}%`}>
      <div style={{ width: `${share > 0 ? Math.max(percent, 2) : 0}%` }} />
    </div>
  );
}
