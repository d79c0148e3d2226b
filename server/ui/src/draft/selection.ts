import type { DraftGroup } from "../api/schema";
import { newId, withIds } from "./ids";
import { allGroups, boxes, boxKinds, ends, freeNameIn, members, nameOf } from "./model";

/** Keys name what is on the canvas. Boxes and connections have ids of their own kinds, and labels have none. */
export const keyOf = {
  box: (id: string) => `box:${id}`,
  connection: (id: string) => `connection:${id}`,
  label: (index: number) => `label:${index}`,
};

export function selectedParts(group: DraftGroup, keys: readonly string[]) {
  const chosen = new Set(keys);
  return {
    boxes: boxes(group).filter((box) => chosen.has(keyOf.box(box.part.id))),
    connections: (group.connections ?? []).filter((connection) => chosen.has(keyOf.connection(connection.id))),
    labels: (group.labels ?? []).filter((_, index) => chosen.has(keyOf.label(index))),
  };
}

export function allKeys(group: DraftGroup): string[] {
  return [...boxes(group).map((box) => keyOf.box(box.part.id)), ...(group.labels ?? []).map((_, index) => keyOf.label(index))];
}

/** Removes parts of a group, and every connection in the flow that loses an end by it. */
export function remove(flow: DraftGroup, group: DraftGroup, keys: readonly string[]): void {
  const gone = new Set(keys);
  const kept = (key: string) => !gone.has(key);
  for (const kind of boxKinds) group[kind] &&= group[kind].filter((part) => kept(keyOf.box(part.id)));
  group.labels &&= group.labels.filter((_, index) => kept(keyOf.label(index)));
  group.connections &&= group.connections.filter((connection) => kept(keyOf.connection(connection.id)));
  for (const other of allGroups(flow)) dropLooseConnections(other);
}

function dropLooseConnections(group: DraftGroup): void {
  const known = ends(group);
  const whole = group.connections?.filter(({ from, to }) => known.has(from) && known.has(to));
  if (whole?.length !== group.connections?.length) group.connections = whole;
}

/** Gives the selected parts, with the connections among them, as a group of their own. */
export function copy(group: DraftGroup, keys: readonly string[]): DraftGroup {
  const parts = selectedParts(group, keys);
  const snippet: DraftGroup = { id: "", labels: parts.labels, connections: group.connections };
  for (const { kind, part } of parts.boxes) (snippet[kind] ??= []).push(part);
  dropLooseConnections(snippet);
  return snippet;
}

/** Adds a copy of a snippet with its top left corner at a place, and gives the keys of what was added. */
export function paste(group: DraftGroup, snippet: DraftGroup, corner: { x: number; y: number }): string[] {
  const parts = allGroups(snippet).flatMap(members);
  const fresh = structuredClone(withIds(snippet, new Map(parts.map((part) => [part.id, newId()]))));
  for (const connection of allGroups(fresh).flatMap((inner) => inner.connections ?? [])) connection.id = newId();
  const placed = [...boxes(fresh).map((box) => box.part), ...(fresh.labels ?? [])];
  const left = Math.min(...placed.map((part) => part.position?.x ?? 0));
  const top = Math.min(...placed.map((part) => part.position?.y ?? 0));
  for (const part of placed) part.position = { x: corner.x + (part.position?.x ?? 0) - left, y: corner.y + (part.position?.y ?? 0) - top };

  const keys = boxes(fresh).map(({ kind, part }) => {
    part.name = freeNameIn(group, nameOf(part));
    (group[kind] ??= []).push(part);
    return keyOf.box(part.id);
  });
  for (const label of fresh.labels ?? []) keys.push(keyOf.label((group.labels ??= []).push(label) - 1));
  for (const connection of fresh.connections ?? []) (group.connections ??= []).push(connection);
  return keys;
}
