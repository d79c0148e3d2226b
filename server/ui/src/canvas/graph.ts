import { type Edge, MarkerType, type Node, Position } from "@xyflow/react";
import type { DraftConnection, DraftGroup, DraftLabel } from "../api/schema";
import { type Box, boxes, boxSizes, ends, labelSize, nameOf } from "../draft/model";
import { keyOf } from "../draft/selection";

export type BoxNode = Node<{ box: Box }, Box["kind"]>;
export type LabelNode = Node<{ label: DraftLabel }, "note">;
export type CanvasNode = BoxNode | LabelNode;

export type ConnectionEdge = Edge<{
  connection: DraftConnection;
  title: string;
  /** Its place among the connections between the same two boxes: 0 in the middle, or for a loop the first. */
  lane: number;
}>;

/** Sizes and handles are given, so that nothing has to be measured before it is drawn. */
function sized(size: { width: number; height: number }) {
  const handle = { position: Position.Bottom, x: size.width / 2, y: size.height, width: 0, height: 0 };
  return { ...size, measured: size, handles: (["source", "target"] as const).map((type) => ({ ...handle, type })) };
}

const lastDrawn = new WeakMap<object, { look: string; element: object }>();

/** Gives the same element for as long as a part and its look stay, so that an edit draws only what it changed. */
function kept<T extends object>(part: object, look: unknown[], element: T): T {
  const now = { look: JSON.stringify(look), element };
  const earlier = lastDrawn.get(part);
  if (earlier?.look === now.look) return earlier.element as T;
  lastDrawn.set(part, now);
  return element;
}

export function nodesOf(group: DraftGroup): CanvasNode[] {
  const origin = { x: 0, y: 0 };
  return [
    ...(group.labels ?? []).map((label, index): LabelNode => {
      const size = { width: label.width ?? labelSize.width, height: label.height ?? labelSize.height };
      return {
        id: keyOf.label(index),
        type: "note",
        position: label.position ?? origin,
        data: { label },
        zIndex: -1,
        ariaLabel: "Label",
        ...sized(size),
      };
    }),
    ...boxes(group).map((box) =>
      kept<BoxNode>(box.part, [], {
        id: keyOf.box(box.part.id),
        type: box.kind,
        position: box.part.position ?? origin,
        data: { box },
        ariaLabel: nameOf(box.part),
        ...sized(boxSizes[box.kind]),
      }),
    ),
  ];
}

const arrow = { type: MarkerType.ArrowClosed, color: "var(--line-strong)", width: 16, height: 16 };

export function edgesOf(group: DraftGroup): ConnectionEdge[] {
  const known = ends(group);
  const drawn = (group.connections ?? []).flatMap((connection) => {
    const [from, to] = [known.get(connection.from), known.get(connection.to)];
    return from && to ? [{ connection, from, to }] : [];
  });
  const between = Map.groupBy(drawn, ({ from, to }) => JSON.stringify([from.box.part.id, to.box.part.id].sort()));
  return [...between.values()].flatMap((parallel) =>
    parallel.map(({ connection, from, to }, index) => {
      const [source, target] = [keyOf.box(from.box.part.id), keyOf.box(to.box.part.id)];
      const carried = connection.relationships?.join(", ") || (from.port && nameOf(from.port));
      const title = connection.name ?? [carried, to.port && `→ ${nameOf(to.port)}`].filter(Boolean).join(" ");
      const lane = source === target ? index : (index - (parallel.length - 1) / 2) * (source < target ? 1 : -1);
      const ariaLabel = `Connection from ${nameOf(from.box.part)} to ${nameOf(to.box.part)}`;
      return kept(connection, [source, target, title, lane, ariaLabel], {
        id: keyOf.connection(connection.id),
        type: "queue",
        source,
        target,
        markerEnd: arrow,
        ariaLabel,
        data: { connection, title, lane },
      });
    }),
  );
}
