import type { DraftComponent, DraftGroup } from "../api/schema";
import { type CatalogEntry, descriptorOf } from "./catalog";
import { newId } from "./ids";
import { allGroups, declaredName, freeName, members, nameOf, trailTo, typed } from "./model";

/** Lists the services that a group's members can use, nearest first. */
export function visibleServices(flow: DraftGroup, groupId: string): DraftComponent[] {
  return trailTo(flow, groupId)
    .reverse()
    .flatMap((group) => group.services ?? []);
}

export function findService(visible: DraftComponent[], reference: string): DraftComponent | undefined {
  return visible.find((service) => service.id === reference || nameOf(service) === reference);
}

/** Gives a service's name if nothing else in the flow answers to it, or else its id. */
export function referenceTo(flow: DraftGroup, service: DraftComponent): string {
  const name = nameOf(service);
  const others = allGroups(flow).flatMap((group) => group.services ?? []);
  return others.some((other) => other.id !== service.id && (nameOf(other) === name || other.id === name)) ? service.id : name;
}

export function addService(flow: DraftGroup, group: DraftGroup, { descriptor, module }: CatalogEntry): DraftComponent {
  const names = new Set(allGroups(flow).flatMap(members).map(nameOf));
  const service = { id: newId(), name: freeName(descriptor.type, (name) => names.has(name)), type: descriptor.type, module };
  (group.services ??= []).push(service);
  return service;
}

/** Makes a change, such as a rename, after which each property still refers to the service that it did. */
export function keepingReferences(flow: DraftGroup, catalog: CatalogEntry[], change: () => void): void {
  const references = allGroups(flow).flatMap((group) =>
    typed(group).flatMap((component) =>
      (component.properties ?? []).flatMap((property) => {
        const refers = descriptorOf(catalog, component)?.properties?.some(
          ({ name, service }) => service && name === declaredName(property),
        );
        const service = refers && findService(visibleServices(flow, group.id), property.value);
        return service ? [{ group, property, service }] : [];
      }),
    ),
  );
  change();
  for (const { group, property, service } of references) {
    const meant = visibleServices(flow, group.id).filter((candidate) => findService([candidate], property.value));
    if (meant.length !== 1 || meant[0]?.id !== service.id || property.value === service.id) property.value = referenceTo(flow, service);
  }
}
