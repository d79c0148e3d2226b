import dagre from "@dagrejs/dagre";
import { produce } from "immer";
import type { DraftGroup } from "../api/schema";
import { allGroups, type Box, boxes, boxSizes, ends, labelSize } from "./model";

/** The room that a connection's tag needs, between two boxes or beside one. */
const tag = { width: 150, height: 56 };
const gap = 40;

/** Lays boxes out from top to bottom along their connections, from a corner. */
export function arrange(group: DraftGroup, chosen: Box[] = boxes(group), corner = { x: 0, y: 0 }): void {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: gap, ranksep: gap, edgesep: gap / 2 });
  const known = ends(group);
  const links = (group.connections ?? []).map(({ from, to }) => [known.get(from)?.box.part.id, known.get(to)?.box.part.id]);
  // The library keeps nodes in an object, for which not every id is a safe key.
  const numbers = new Map(chosen.map((box, index) => [box.part.id, String(index)]));
  const looped = new Set(links.flatMap(([from, to]) => (from === to ? [from] : [])));
  chosen.forEach(({ kind, part }, index) => {
    graph.setNode(String(index), { ...boxSizes[kind], width: boxSizes[kind].width + (looped.has(part.id) ? 2 * (tag.width + gap) : 0) });
  });
  links.forEach((link, index) => {
    const [from, to] = link.map((id) => numbers.get(id ?? ""));
    if (from && to && from !== to) graph.setEdge(from, to, { ...tag, labelpos: "c" }, String(index));
  });
  dagre.layout(graph);
  chosen.forEach(({ kind, part }, index) => {
    const { x, y } = graph.node(String(index)) as { x: number; y: number };
    part.position = { x: Math.round(corner.x + x - boxSizes[kind].width / 2), y: Math.round(corner.y + y - boxSizes[kind].height / 2) };
  });
}

/** Gives a place to everything that has none, beside what has one. */
export function withPositions(flow: DraftGroup): DraftGroup {
  return produce(flow, (root) => {
    for (const group of allGroups(root)) {
      const all = boxes(group);
      const unplaced = all.filter((box) => !box.part.position);
      const placed = all.flatMap(({ kind, part }) =>
        part.position ? [{ right: part.position.x + boxSizes[kind].width, top: part.position.y }] : [],
      );
      const corner =
        placed.length > 0
          ? { x: Math.max(...placed.map((box) => box.right)) + tag.width, y: Math.min(...placed.map((box) => box.top)) }
          : { x: 0, y: 0 };
      if (unplaced.length > 0) arrange(group, unplaced, corner);
      let top = corner.y;
      for (const label of group.labels ?? []) label.position ??= { x: corner.x, y: (top -= (label.height ?? labelSize.height) + gap / 2) };
    }
  });
}
