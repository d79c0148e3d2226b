import { produce } from "immer";
import type { DraftComponent, DraftGroup, DraftProperty } from "../api/schema";
import { type CatalogEntry, descriptorOf } from "./catalog";
import { allGroups, declaredName, typed } from "./model";

/** What the server gives for a secret, and takes for the one that it has at that place. */
export const mask = "********";

/** A value that only says where a secret is. */
const reference = /^(#\{'?[\p{L}\p{N} ._-]+'?\}|\$\{[\p{L}\p{N}._-]+\})$/u;

/** Says whether the flow itself makes a property sensitive. */
export function isMarked(component: DraftComponent, property: DraftProperty | undefined): boolean {
  return property !== undefined && component.sensitiveProperties?.includes(property.name) === true;
}

/** Masks the secrets that were typed. It gives the same object if there are none. */
export function masked(flow: DraftGroup, catalog: CatalogEntry[]): DraftGroup {
  return produce(flow, (root) => {
    const groups = allGroups(root);
    for (const parameter of [...groups, ...(root.parameterContexts ?? [])].flatMap((owner) => owner.parameters ?? [])) {
      if (parameter.sensitive && parameter.value) parameter.value = mask;
    }
    for (const component of groups.flatMap(typed)) {
      // The catalog does not describe a pinned version, and a mask must never replace a value that the server keeps in the clear.
      const descriptor = component.module?.includes("@") ? undefined : descriptorOf(catalog, component);
      const secret = descriptor?.properties?.flatMap(({ name, sensitive }) => (sensitive ? [name] : []));
      for (const property of component.properties ?? []) {
        const sensitive = isMarked(component, property) || secret?.includes(declaredName(property));
        if (sensitive && property.value && !reference.test(property.value)) property.value = mask;
      }
    }
  });
}
