import type { ReactNode } from "react";
import type { DraftComponent } from "../api/schema";
import { descriptorOf, titleOf, typeName } from "../draft/catalog";
import { allGroups } from "../draft/model";
import { keepingReferences } from "../draft/services";
import { type Editor, useDraft, useFindings } from "../draft/store";
import { Checkbox, SelectField, TextField } from "../kit/Field";
import { ListField } from "../kit/ListField";
import { binder } from "./parts";

const levels = ["trace", "debug", "info", "warn", "error", "none"].map((level): [string, string] => [level === "warn" ? "" : level, level]);

const grantKinds: Record<string, { label: string; example: string }> = {
  files: { label: "Files and directories", example: "./out" },
  http: { label: "HTTP hosts", example: "api.example.com:443" },
  sockets: { label: "Sockets", example: "ftp.example.com:21" },
  listen: { label: "Addresses to listen on", example: "127.0.0.1:9000" },
  credentials: { label: "Credentials", example: "billing" },
};

/** The settings that processors and services share, around those of their own. */
export function ComponentSettings({
  component,
  edit,
  children,
}: {
  component: DraftComponent;
  edit: Editor<DraftComponent>;
  children?: ReactNode;
}) {
  const catalog = useDraft((state) => state.catalog);
  const findings = useFindings(component.id);
  const bind = binder(component, edit, findings);
  const needs = descriptorOf(catalog, component)?.needs ?? [];
  const kinds = new Set([...needs, ...(needs.includes("http") ? ["credentials"] : []), ...Object.keys(component.grants ?? {})]);
  const isService = useDraft((state) => allGroups(state.flow).some((group) => group.services?.includes(component)));
  const offered = catalog.filter(({ descriptor }) => Boolean(descriptor.provides) === isService);
  const types = offered.map((entry, index): [string, string] => [String(index), titleOf(entry)]);
  const current = offered.findIndex(({ descriptor }) => descriptor === descriptorOf(catalog, component));
  const retype = (index?: string) => {
    const entry = offered[Number(index)];
    if (!entry) return;
    edit(undefined, (edited) => {
      Object.assign(edited, { type: entry.descriptor.type, module: entry.module, declared: undefined });
      for (const property of edited.properties ?? [])
        property.declared = entry.descriptor.properties?.find(({ name }) => name === property.declared)?.name;
    });
  };
  const rename = (name?: string) => edit("name", (edited, _, flow) => keepingReferences(flow, catalog, () => (edited.name = name)));
  const grant = (kind: string, granted: string[]) => {
    const grants = Object.entries({ ...component.grants, [kind]: granted }).filter(([, list]) => list.length > 0);
    edit(kind, (edited) => (edited.grants = Object.fromEntries(grants)));
  };
  return (
    <>
      <TextField label="Name" {...bind("name")} onChange={rename} />
      <SelectField
        label="Type"
        help="Another type keeps the properties and the connections."
        choices={types}
        value={current < 0 ? typeName(component) : String(current)}
        onChange={retype}
      />
      <Enabled component={component} edit={edit} />
      {children}
      {component.module && <TextField label="Module" help="Write `name@digest` to pin a version." {...bind("module")} />}
      <SelectField
        label="Least severe bulletin"
        choices={levels}
        {...bind("bulletinLevel")}
        value={component.bulletinLevel?.replace(/^warn(ing)?$/i, "")}
      />
      <TextField label="Comments" lines {...bind("comments")} />
      {kinds.size > 0 && (
        <div className="stack tight">
          <h3>Grants</h3>
          <p className="muted">
            {component.module
              ? "It reaches only what is listed here, one to a line."
              : "It reaches the places that its properties name, and these."}
          </p>
        </div>
      )}
      {[...kinds].map((kind) => (
        <ListField
          key={kind}
          label={grantKinds[kind]?.label ?? kind}
          placeholder={grantKinds[kind]?.example}
          value={component.grants?.[kind] ?? []}
          onChange={(list) => grant(kind, list)}
        />
      ))}
    </>
  );
}

export function Enabled({ component, edit }: { component: DraftComponent; edit: Editor<DraftComponent> }) {
  const set = (enabled?: string) => edit(undefined, (edited) => (edited.enabled = enabled));
  const { enabled } = component;
  if (enabled && enabled !== "false") {
    const choices: [string, string][] = [
      ["", "Yes"],
      ["false", "No"],
    ];
    return <SelectField label="Enabled" choices={choices} value={enabled} onChange={set} />;
  }
  return (
    <Checkbox checked={!enabled} onChange={(on) => set(on ? undefined : "false")}>
      Enabled
    </Checkbox>
  );
}
