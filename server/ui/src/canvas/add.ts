import type { XYPosition } from "@xyflow/react";
import { newId } from "../draft/ids";
import { type BoxKind, boxes, boxSizes, freeNameIn, labelSize } from "../draft/model";
import { keyOf } from "../draft/selection";
import { editGroup, select } from "../draft/store";

/** What the palette offers. */
export interface Addition {
  kind: BoxKind | "labels";
  type?: string;
  module?: string;
}

export const additionType = "application/x-weir-addition";

const names = { inputPorts: "in", outputPorts: "out", funnels: "funnel", groups: "group", processors: "" };

/** Adds a part around a point and selects it. To make room, it moves down until it covers no other. */
export function add(groupId: string, { kind, type, module }: Addition, centre: XYPosition, makeRoom = false): void {
  const { width, height } = kind === "labels" ? labelSize : boxSizes[kind];
  const position = { x: Math.round(centre.x - width / 2), y: Math.round(centre.y - height / 2) };
  let key = "";
  editGroup(groupId, (group) => {
    const clearance = { x: 260, y: 150 };
    const near = (other = position) => Math.abs(other.x - position.x) < clearance.x && Math.abs(other.y - position.y) < clearance.y;
    while (makeRoom && boxes(group).some((box) => box.part.position && near(box.part.position))) position.y += 20;
    if (kind === "labels") {
      key = keyOf.label((group.labels ??= []).push({ text: "Note", position }) - 1);
      return;
    }
    const part = { id: newId(), name: freeNameIn(group, type ?? names[kind]), position, ...(type && { type, module }) };
    (group[kind] ??= []).push(part);
    key = keyOf.box(part.id);
  });
  select([key]);
}
