import dagre from "@dagrejs/dagre";
import { type Edge, MarkerType, type Node } from "@xyflow/react";
import type { Fold, Lineage, Relative } from "../api/schema";

export type FileNode = Node<{ file: Relative; isSubject: boolean }, "file">;
export type FoldNode = Node<{ fold: Fold }, "fold">;

/** These agree with provenance.css. */
const card = { width: 250, head: 34, row: 26, foot: 6 };
const foldSize = { width: card.width, height: 30 };

const rowsOf = ({ events, eventCount }: Relative) => Math.max(events.length + (eventCount > events.length ? 1 : 0), 1);

/** Lays a lineage out from left to right, parents first. */
export function layOut({ flowFiles, descents, folds }: Lineage): { nodes: (FileNode | FoldNode)[]; edges: Edge[] } {
  const position = { x: 0, y: 0 };
  const nodes = [
    ...flowFiles.map((file, index) => ({
      id: file.uuid,
      type: "file" as const,
      data: { file, isSubject: index === 0 },
      position,
      width: card.width,
      height: card.head + card.row * rowsOf(file) + card.foot,
    })),
    ...folds.map((fold) => ({ id: fold.uuid + fold.side, type: "fold" as const, data: { fold }, position, ...foldSize })),
  ];
  const edges = [
    ...descents.map(({ parent, child }) => ({ source: parent, target: child })),
    ...folds.map(({ uuid, side }) => ({
      className: "folded",
      ...(side === "parents" ? { source: uuid + side, target: uuid } : { source: uuid, target: uuid + side }),
    })),
  ].map((edge) => ({ ...edge, id: edge.source + edge.target, markerEnd: { type: MarkerType.ArrowClosed, color: "var(--line-strong)" } }));

  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 14, ranksep: 64 });
  for (const { id, width, height } of nodes) graph.setNode(id, { width, height });
  for (const { source, target } of edges) graph.setEdge(source, target, {});
  // This keeps siblings in the order in which they were made.
  dagre.layout(graph, { disableOptimalOrderHeuristic: true });
  return {
    edges,
    nodes: nodes.map((node) => {
      const { x, y } = graph.node(node.id) as { x: number; y: number };
      return { ...node, position: { x: x - node.width / 2, y: y - node.height / 2 } };
    }),
  };
}
