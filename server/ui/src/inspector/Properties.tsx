import { useState } from "react";
import type { Descriptor, DraftComponent, DraftGroup, Finding, Property } from "../api/schema";
import { descriptorOf, meets } from "../draft/catalog";
import { declaredName, propertyValue, setProperty } from "../draft/model";
import { type Editor, useDraft, useFindings } from "../draft/store";
import { AddByName } from "../kit/AddByName";
import { Prose } from "../kit/Field";
import { PropertyField } from "./PropertyField";

/** A longer form gets a search field. */
const propertiesUnsearched = 10;

/** A property that is missing has no line of its own, so only the message names it. */
function concerns(finding: Finding, name: string): boolean {
  return finding.name === undefined
    ? finding.message.startsWith(`property "${name}"`)
    : finding.key === "properties" && finding.name === name;
}

export function isAboutProperty(finding: Finding, descriptor: Descriptor | undefined): boolean {
  return (
    (finding.key === "properties" && finding.name !== undefined) ||
    (descriptor?.properties ?? []).some(({ name }) => concerns(finding, name))
  );
}

/** The form of a component's properties, made from its descriptor. */
export function Properties({ group, component, edit }: { group: DraftGroup; component: DraftComponent; edit: Editor<DraftComponent> }) {
  const descriptor = useDraft((state) => descriptorOf(state.catalog, component));
  const findings = useFindings(component.id);
  const [search, setSearch] = useState("");
  const [added, setAdded] = useState<string>();
  const declared = descriptor?.properties ?? [];
  const applicable = declared.filter(
    ({ name, when }) => propertyValue(component, name) !== undefined || (descriptor && meets(descriptor, component, when)),
  );
  const own = (component.properties ?? []).map(declaredName).filter((name) => !declared.some((property) => property.name === name));
  const { description, kind, expressions } = descriptor?.dynamic ?? {};

  const field = (property: Property, userNamed: boolean) => {
    if (!`${property.name} ${property.description ?? ""}`.toLowerCase().includes(search.toLowerCase())) return null;
    const written = component.properties?.find((given) => declaredName(given) === property.name)?.name ?? property.name;
    const faults = findings
      .filter((finding) => concerns(finding, written))
      .map((finding) => ({
        ...finding,
        message: finding.message.replace(`property "${property.name}": `, "").replace(`property "${property.name}" `, "it "),
      }));
    return (
      <PropertyField key={property.name} {...{ group, component, property, userNamed, faults, edit }} focused={property.name === added} />
    );
  };
  const add = (name: string) => {
    edit(undefined, (edited) => setProperty(edited, name, ""));
    setAdded(name);
    setSearch("");
  };
  return (
    <>
      {applicable.length > propertiesUnsearched && (
        <input
          type="search"
          aria-label="Search the properties"
          placeholder="Search"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {applicable.map((property) => field(property, false))}
      {descriptor?.dynamic && (
        <div className="stack tight">
          <h3>Your own properties</h3>
          <p className="muted">
            <Prose text={description ?? ""} />
          </p>
        </div>
      )}
      {own.map((name) => field({ name, kind, expressions }, true))}
      {descriptor?.dynamic && <AddByName noun="property" taken={[...own, ...declared.map(({ name }) => name)]} onAdd={add} />}
      {applicable.length + own.length === 0 && !descriptor?.dynamic && <p className="muted">It has no properties.</p>}
    </>
  );
}
