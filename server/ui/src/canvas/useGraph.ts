import type { EdgeChange, NodeChange, Rect } from "@xyflow/react";
import { useCallback, useMemo, useState } from "react";
import type { DraftGroup } from "../api/schema";
import { boxes } from "../draft/model";
import { keyOf } from "../draft/selection";
import { editGroup, select, useDraft } from "../draft/store";
import { type CanvasNode, edgesOf, nodesOf } from "./graph";

type Moves = Map<string, Partial<Rect>>;

function commit(groupId: string, moves: Moves): void {
  const recipe = (group: DraftGroup) => {
    const parts = new Map(boxes(group).map(({ part }) => [keyOf.box(part.id), part]));
    const labels = new Map(group.labels?.map((label, index) => [keyOf.label(index), label]));
    for (const [key, { x, y, width, height }] of moves) {
      const label = labels.get(key);
      const part = parts.get(key) ?? label;
      if (part && x !== undefined && y !== undefined) part.position = { x: Math.round(x), y: Math.round(y) };
      if (label && width && height) Object.assign(label, { width: Math.round(width), height: Math.round(height) });
    }
  };
  editGroup(groupId, recipe, `move ${[...moves.keys()].join()}`);
}

/** Gives a group as React Flow draws it. A drag changes the draft only when it ends. */
export function useGraph(group: DraftGroup) {
  const keys = useDraft((state) => state.selection);
  const selection = useMemo(() => new Set(keys), [keys]);
  const [moves, setMoves] = useState<Moves>(new Map());
  const restingNodes = useMemo(() => nodesOf(group), [group]);
  const restingEdges = useMemo(() => edgesOf(group), [group]);
  const edges = useMemo(
    () => restingEdges.map((edge) => (selection.has(edge.id) ? { ...edge, selected: true } : edge)),
    [restingEdges, selection],
  );
  const nodes = useMemo(
    () =>
      restingNodes.map((node): CanvasNode => {
        const [move, selected] = [moves.get(node.id), selection.has(node.id)];
        if (!move && !selected) return node;
        const { x, y, width, height } = { ...node.position, width: node.width, height: node.height, ...move };
        return { ...node, selected, position: { x, y }, width, height, measured: { width, height } };
      }),
    [restingNodes, moves, selection],
  );

  const onChange = useCallback(
    (changes: (NodeChange | EdgeChange)[]) => {
      const moved = new Map(moves);
      const chosen = new Set(useDraft.getState().selection);
      let [changed, ended] = [false, false];
      for (const change of changes) {
        if (change.type === "select") {
          chosen[change.selected ? "add" : "delete"](change.id);
        } else if (change.type === "position") {
          moved.set(change.id, { ...moved.get(change.id), ...change.position });
          [changed, ended] = [true, change.dragging === false];
        } else if (change.type === "dimensions" && change.resizing !== undefined) {
          moved.set(change.id, { ...moved.get(change.id), ...change.dimensions });
          [changed, ended] = [true, !change.resizing];
        }
      }
      if (changes.some(({ type }) => type === "select")) select([...chosen]);
      if (ended) commit(group.id, moved);
      if (changed) setMoves(ended ? new Map() : moved);
    },
    [group.id, moves],
  );
  return { nodes, edges, onChange };
}
