import { create } from "zustand";
import type { DraftConnection } from "../api/schema";
import { newId } from "../draft/ids";
import { type Box, nameOf } from "../draft/model";
import { keyOf } from "../draft/selection";
import { editGroup, select } from "../draft/store";
import { attempt } from "../kit/notices";

/** The connection that is being drawn, while its relationships or ports are asked for. */
export const useConnecting = create<{ ends?: { from: Box; to: Box } }>(() => ({}));

export function refusalOf(from: Box, to: Box): string | undefined {
  if (from.kind === "outputPorts") return "An output port leads out of its group. Connect the group, one level up.";
  if (to.kind === "inputPorts") return "An input port is fed from outside its group.";
  if (from.kind === "groups" && !from.part.outputPorts?.length) return `Add an output port to ${nameOf(from.part)} first.`;
  if (to.kind === "groups" && !to.part.inputPorts?.length) return `Add an input port to ${nameOf(to.part)} first.`;
  return from.part.id === to.part.id && from.kind === "funnels" ? "A funnel cannot feed itself." : undefined;
}

export function beginConnection(groupId: string, from: Box, to: Box): void {
  const refusal = refusalOf(from, to);
  if (refusal) attempt(() => Promise.reject(new Error(refusal)));
  else if (from.kind === "processors" || from.kind === "groups" || to.kind === "groups") useConnecting.setState({ ends: { from, to } });
  else connect(groupId, { from: from.part.id, to: to.part.id });
}

/** Adds a connection, or adds to the one that has the same ends. */
export function connect(groupId: string, wanted: Omit<DraftConnection, "id">): void {
  let id = newId();
  editGroup(groupId, (group) => {
    const existing = group.connections?.find(({ from, to }) => from === wanted.from && to === wanted.to);
    if (!existing) (group.connections ??= []).push({ id, ...wanted });
    else if (wanted.relationships) existing.relationships = [...new Set([...(existing.relationships ?? []), ...wanted.relationships])];
    id = existing?.id ?? id;
    const source = group.processors?.find((processor) => processor.id === wanted.from);
    if (source) source.autoTerminate &&= source.autoTerminate.filter((name) => !wanted.relationships?.includes(name));
  });
  select([keyOf.connection(id)]);
}
