import { Settings2 } from "lucide-react";
import type { DraftComponent, DraftGroup, Property } from "../api/schema";
import { type CatalogEntry, descriptorOf, titleOf } from "../draft/catalog";
import { nameOf, setProperty } from "../draft/model";
import { addService, findService, referenceTo, visibleServices } from "../draft/services";
import { type Editor, useDraft } from "../draft/store";
import { flowHref } from "../flows/places";

interface Props {
  id: string;
  group: DraftGroup;
  property: Property;
  value: string | undefined;
  edit: Editor<DraftComponent>;
}

/** Offers the services that a property can refer to, and new ones of each type that would do. */
export function ServicePicker({ id, group, property, value, edit }: Props) {
  const flow = useDraft((state) => state.flow);
  const catalog = useDraft((state) => state.catalog);
  const fits = (descriptor?: CatalogEntry["descriptor"]) => descriptor?.provides?.includes(property.service ?? "");
  const visible = visibleServices(flow, group.id);
  const current = findService(visible, value ?? "");
  const options = [
    { text: "Not set", choose: () => undefined },
    ...(value && !current ? [{ text: value, chosen: true, choose: () => value }] : []),
    ...visible
      .filter((service) => service === current || fits(descriptorOf(catalog, service)))
      .map((service) => ({ text: nameOf(service), chosen: service === current, choose: () => referenceTo(flow, service) })),
    ...catalog
      .filter(({ descriptor }) => fits(descriptor))
      .map((entry) => ({
        text: `New ${titleOf(entry)}`,
        choose: (into: DraftGroup, root: DraftGroup) => nameOf(addService(root, into, entry)),
      })),
  ];
  const choose = (index: number) =>
    edit(undefined, (edited, into, root) => setProperty(edited, property.name, options[index]?.choose(into, root)));
  return (
    <div className="row">
      <select
        id={id}
        value={Math.max(
          options.findIndex((option) => "chosen" in option && option.chosen),
          0,
        )}
        onChange={({ target }) => choose(target.selectedIndex)}
      >
        {options.map(({ text }, index) => (
          <option key={index} value={index}>
            {text}
          </option>
        ))}
      </select>
      {current && (
        <a className="button icon" href={flowHref("services", current.id)} title={`Configure ${nameOf(current)}`}>
          <Settings2 size={15} />
        </a>
      )}
    </div>
  );
}
