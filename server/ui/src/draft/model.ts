import type { DraftComponent, DraftConnection, DraftGroup, DraftProperty } from "../api/schema";

/** The lists of a group whose members stand on the canvas as boxes. */
export const boxKinds = ["processors", "inputPorts", "outputPorts", "funnels", "groups"] as const;
export type BoxKind = (typeof boxKinds)[number];

export type Box = { kind: "groups"; part: DraftGroup } | { kind: Exclude<BoxKind, "groups">; part: DraftComponent };

export const boxSizes: Record<BoxKind, { width: number; height: number }> = {
  processors: { width: 240, height: 88 },
  groups: { width: 240, height: 88 },
  inputPorts: { width: 180, height: 44 },
  outputPorts: { width: 180, height: 44 },
  funnels: { width: 44, height: 44 },
};

export const labelSize = { width: 220, height: 64 };

export function boxes(group: DraftGroup): Box[] {
  return boxKinds.flatMap((kind) => (group[kind] ?? []).map((part) => ({ kind, part })));
}

/** Lists a group and all below it, each before its children. */
export function allGroups(group: DraftGroup): DraftGroup[] {
  return [group, ...(group.groups ?? []).flatMap(allGroups)];
}

/** Lists the groups from the flow itself down to one, or none if that is gone. */
export function trailTo(group: DraftGroup, id: string): DraftGroup[] {
  if (group.id === id) return [group];
  for (const child of group.groups ?? []) {
    const trail = trailTo(child, id);
    if (trail.length > 0) return [group, ...trail];
  }
  return [];
}

/** Lists the members that have an id of the kind that components have. */
export function members(group: DraftGroup): (DraftComponent | DraftGroup)[] {
  return [...boxes(group).map((box) => box.part), ...(group.services ?? [])];
}

export function typed(group: DraftGroup): DraftComponent[] {
  return [...(group.processors ?? []), ...(group.services ?? [])];
}

export function nameOf(part: DraftComponent | DraftGroup): string {
  return part.name ?? ("type" in part ? part.type : undefined) ?? part.id;
}

export function connectionName(group: DraftGroup, connection: DraftConnection, known = ends(group)): string {
  const end = (id: string) => {
    const found = known.get(id);
    return found ? [found.box.part, ...(found.port ? [found.port] : [])].map(nameOf).join("/") : id;
  };
  return connection.name ?? `${end(connection.from)} → ${end(connection.to)}`;
}

/** Gives, for each id that a group's connections may use, the box that stands for it, and the port if that is a group. */
export function ends(group: DraftGroup): Map<string, { box: Box; port?: DraftComponent }> {
  const found = new Map<string, { box: Box; port?: DraftComponent }>();
  for (const box of boxes(group)) {
    if (box.kind !== "groups") found.set(box.part.id, { box });
    else for (const port of [...(box.part.inputPorts ?? []), ...(box.part.outputPorts ?? [])]) found.set(port.id, { box, port });
  }
  return found;
}

/** A property's name as its descriptor has it. */
export function declaredName(property: DraftProperty): string {
  return property.declared ?? property.name;
}

export function propertyValue(component: DraftComponent, name: string): string | undefined {
  return component.properties?.find((property) => declaredName(property) === name)?.value;
}

export function setProperty(component: DraftComponent, name: string, value: string | undefined): void {
  const existing = component.properties?.find((property) => declaredName(property) === name);
  if (value === undefined) {
    component.properties = component.properties?.filter((property) => property !== existing);
    component.sensitiveProperties = component.sensitiveProperties?.filter((marked) => marked !== existing?.name);
  } else if (existing) existing.value = value;
  else (component.properties ??= []).push({ name, value });
}

/** Gives a name that none of the others is. */
export function freeName(wanted: string, isTaken: (name: string) => boolean): string {
  const stem = wanted.replace(/ \d+$/, "");
  let name = wanted;
  for (let count = 2; isTaken(name); count++) name = `${stem} ${count}`;
  return name;
}

export function freeNameIn(group: DraftGroup, wanted: string): string {
  const names = new Set(members(group).map(nameOf));
  return freeName(wanted, (name) => names.has(name));
}

/** Gives a list with or without a member. */
export function toggled(list: string[] | undefined, member: string, present: boolean): string[] {
  return [...(list ?? []).filter((other) => other !== member), ...(present ? [member] : [])];
}
