const tones: Record<string, string> = { "+": "good", "-": "bad", "@": "muted" };

/** Shows a unified diff, without the lines that name its files. */
export function Diff({ text }: { text: string }) {
  const lines = text
    .slice(Math.max(text.search(/^@@/m), 0))
    .trimEnd()
    .split("\n");
  if (!text) return <p className="card empty">Nothing differs that can be shown.</p>;
  return (
    <pre className="card diff" tabIndex={0} aria-label="Changes">
      {lines.map((line, index) => (
        <div key={index} className={tones[line.charAt(0)]}>
          {line}
        </div>
      ))}
    </pre>
  );
}
