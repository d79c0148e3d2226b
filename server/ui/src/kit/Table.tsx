import type { ReactNode } from "react";

export interface Column<T> {
  title: string;
  cell: (row: T) => ReactNode;
  /** Sets it flush right, on one line. */
  number?: boolean;
}

interface Props<T> {
  label: string;
  /** Undefined while they are loaded. */
  rows: T[] | undefined;
  keyOf: (row: T) => string | number;
  columns: (Column<T> | false)[];
  /** What to say instead of a table without rows. */
  empty: string;
  isSelected?: (row: T) => boolean;
  /** A cell must also offer it as a button or a link, for the keyboard. */
  onSelect?: (row: T) => void;
}

export function Table<T>({ label, rows, keyOf, columns, empty, isSelected, onSelect }: Props<T>) {
  if (!rows) return null;
  if (rows.length === 0) return <p className="card empty">{empty}</p>;
  const shown = columns.filter((column) => column !== false);
  return (
    <div className="card">
      <table aria-label={label} className={onSelect && "selectable"}>
        <thead>
          <tr>
            {shown.map(({ title, number }) => (
              <th key={title} className={number ? "number" : undefined}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} aria-selected={isSelected?.(row)} onClick={() => onSelect?.(row)}>
              {shown.map(({ title, number, cell }) => (
                <td key={title} className={number ? "number" : undefined}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
