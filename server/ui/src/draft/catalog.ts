import { answer, api } from "../api/client";
import type { Condition, Descriptor, DraftComponent } from "../api/schema";
import { propertyValue } from "./model";

/** A type of processor or service, built in or from an uploaded module. */
export interface CatalogEntry {
  descriptor: Descriptor;
  module?: string;
}

export function titleOf({ descriptor, module }: CatalogEntry): string {
  return module ? `${descriptor.type} (${module})` : descriptor.type;
}

export async function loadCatalog(tenant: string): Promise<CatalogEntry[]> {
  const [builtIn, modules] = await Promise.all([
    answer(api.GET("/api/v1/components")),
    answer(api.GET("/api/v1/tenants/{tenant}/modules", { params: { path: { tenant } } })),
  ]);
  return [
    ...modules.flatMap((module) => module.components.map((descriptor) => ({ descriptor, module: module.name }))),
    ...builtIn.map((descriptor) => ({ descriptor })).sort((a, b) => a.descriptor.type.localeCompare(b.descriptor.type)),
  ];
}

export function descriptorOf(catalog: CatalogEntry[], component: DraftComponent): Descriptor | undefined {
  const module = component.module?.split("@")[0];
  return catalog.find((entry) => entry.module === module && entry.descriptor.type === (component.declared ?? component.type))?.descriptor;
}

/** A type's name without the Java package that an import may have left on it. */
export function typeName(component: DraftComponent): string {
  return (component.declared ?? component.type ?? "").replace(/.*\./, "");
}

/** Says whether a component's settings may meet conditions. A parameter or an expression could give any value. */
export function meets(descriptor: Descriptor, component: DraftComponent, conditions: Condition[] = [], asked: string[] = []): boolean {
  return conditions.every(({ property: name, values }) => {
    const property = descriptor.properties?.find((declared) => declared.name === name);
    const value = propertyValue(component, name) ?? property?.default;
    if (!property || value === undefined || asked.includes(name) || !meets(descriptor, component, property.when, [...asked, name]))
      return false;
    return !values || /[#$]\{/.test(value) || values.some((allowed) => allowed.toLowerCase() === value.toLowerCase());
  });
}
