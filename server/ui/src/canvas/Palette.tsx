import { type DragEvent, type KeyboardEvent, useState } from "react";
import { useDraft } from "../draft/store";
import { Prose } from "../kit/Field";
import { type Addition, additionType } from "./add";
import { kinds } from "./kinds";

const structure = ["inputPorts", "outputPorts", "funnels", "groups", "labels"] as const;

/** Arrows move through the palette, which is too long for Tab to stop at each entry. */
function step(event: KeyboardEvent<HTMLElement>): void {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  stops[stops.indexOf(event.target as HTMLElement) + by]?.focus();
}

/** Things to drag onto the canvas. A click or Enter adds one in the middle of the view. */
export function Palette({ onAdd }: { onAdd: (addition: Addition) => void }) {
  const catalog = useDraft((state) => state.catalog);
  const [search, setSearch] = useState("");
  const words = search.toLowerCase().split(/\s+/);
  const has = (...texts: (string | undefined)[]) => words.every((word) => texts.join(" ").toLowerCase().includes(word));
  const parts = structure.filter((kind) => has(kinds[kind].title));
  const processors = catalog
    .filter(
      ({ descriptor, module }) =>
        !descriptor.provides && has(descriptor.type, descriptor.summary, module, descriptor.formerTypes?.join(" ")),
    )
    .sort((a, b) => Number(has(b.descriptor.type)) - Number(has(a.descriptor.type)))
    .map(({ descriptor, module }) => ({
      summary: descriptor.summary,
      addition: { kind: "processors", type: descriptor.type, module } as const,
    }));
  const first: Addition | undefined = parts[0] ? { kind: parts[0] } : processors[0]?.addition;
  const offer = (addition: Addition) => ({
    type: "button" as const,
    draggable: true,
    tabIndex: -1,
    onDragStart: (event: DragEvent) => event.dataTransfer.setData(additionType, JSON.stringify(addition)),
    onDragEnd: () => setSearch(""),
    onClick: () => onAdd(addition),
  });
  return (
    <aside className="palette" aria-label="Palette" onKeyDown={step}>
      <input
        type="search"
        aria-label="Search the palette"
        placeholder="Search ( / )"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && search && first && onAdd(first)}
      />
      <div className="structure">
        {parts.map((kind) => {
          const { icon: Icon, title } = kinds[kind];
          return (
            <button key={kind} className="row" {...offer({ kind })}>
              <Icon size={14} /> {title}
            </button>
          );
        })}
      </div>
      <div className="processors" tabIndex={-1}>
        {processors.map(({ summary, addition }) => (
          <button key={`${addition.module ?? ""}/${addition.type}`} title={summary} aria-label={addition.type} {...offer(addition)}>
            <span className="row">
              <strong className="clip">{addition.type}</strong>
              {addition.module && <span className="chip accent clip">{addition.module}</span>}
            </span>
            <span className="muted summary">
              <Prose text={summary ?? ""} />
            </span>
          </button>
        ))}
        {!first && <p className="empty">Nothing matches. Upload a module for a processor of your own.</p>}
      </div>
    </aside>
  );
}
