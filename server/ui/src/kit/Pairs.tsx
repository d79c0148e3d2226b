import type { ReactNode } from "react";

/** A table of names and values. */
export function Pairs({ label, pairs }: { label: string; pairs: [string, ReactNode][] }) {
  return (
    <table className="pairs" aria-label={label}>
      <tbody>
        {pairs.map(([name, value]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td>{value}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
