import { produce } from "immer";
import type { DraftGroup } from "../api/schema";
import { allGroups, freeName, members, nameOf, typed } from "./model";

const provisional = "new:";

/** Gives a part an id for as long as it is not applied, and its name may still change. */
export function newId(): string {
  return provisional + Math.random().toString(36).slice(2);
}

export const isProvisional = (id: string) => id.startsWith(provisional);

/**
 * Gives each provisional id the one that a flow file would imply, so that the file need not spell it out.
 * A component never gets the id of one that was just deleted, since it would inherit its state.
 */
export function settleIds(flow: DraftGroup, applied: DraftGroup): Map<string, string> {
  const settled = new Map<string, string>();
  const final = (id: string) => settled.get(id) ?? id;
  const settle = (id: string, wanted: string, taken: Set<string>) => {
    if (!isProvisional(id)) return;
    const free = freeName(wanted, (candidate) => taken.has(candidate));
    settled.set(id, free);
    taken.add(free);
  };
  const groups = allGroups(flow);
  const within = (group: DraftGroup, name: string) => (group.id ? `${final(group.id)}/${name}` : name);
  const components = new Set([...groups, ...allGroups(applied)].flatMap(members).map((part) => part.id));
  for (const group of groups) for (const part of members(group)) settle(part.id, within(group, nameOf(part)), components);
  const connections = new Set(groups.flatMap((group) => group.connections ?? []).map((connection) => connection.id));
  for (const group of groups) {
    for (const { id, name, from, to } of group.connections ?? [])
      settle(id, name ? within(group, name) : `${final(from)}->${final(to)}`, connections);
  }
  return settled;
}

export function withIds(flow: DraftGroup, ids: Map<string, string>): DraftGroup {
  const mapped = (id: string) => ids.get(id) ?? id;
  // A property can hold a service's id. One that is also its name goes on meaning the name.
  const services = allGroups(flow).flatMap((group) => group.services ?? []);
  const references = new Set(services.flatMap((service) => (service.id === nameOf(service) ? [] : [service.id])));
  return produce(flow, (root) => {
    for (const group of allGroups(root)) {
      for (const part of members(group)) part.id = mapped(part.id);
      for (const link of group.connections ?? [])
        Object.assign(link, { id: mapped(link.id), from: mapped(link.from), to: mapped(link.to) });
      for (const property of typed(group).flatMap((part) => part.properties ?? [])) {
        if (references.has(property.value)) property.value = mapped(property.value);
      }
    }
  });
}
