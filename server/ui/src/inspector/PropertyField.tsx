import { Eye, Hash, Lock, Maximize2, RotateCcw, X } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import type { DraftComponent, DraftGroup, Property } from "../api/schema";
import { declaredName, setProperty, toggled } from "../draft/model";
import { isMarked, mask } from "../draft/secrets";
import type { Editor } from "../draft/store";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { type Fault, Field, Select } from "../kit/Field";
import { useMay } from "../session/session";
import { ExpressionPreview } from "./ExpressionPreview";
import { ServicePicker } from "./ServicePicker";

const CodeEditor = lazy(() => import("../kit/CodeEditor"));

/** The names of properties that hold a script or a JSON document. */
const holdsCode = /^(Script Body|Jolt Specification|JSON Schema|Schema Text)$/;

const examples: Record<string, string> = { duration: "30 sec", size: "1 MB", url: "https://example.com/path" };

const hiddenHelp = "It was saved while Weir could not tell whether it is a secret, so it is hidden. It stays until you type another.";

interface Props {
  group: DraftGroup;
  component: DraftComponent;
  property: Property;
  userNamed: boolean;
  focused: boolean;
  faults: Fault[];
  edit: Editor<DraftComponent>;
}

export function PropertyField({ group, component, property, userNamed, focused, faults, edit }: Props) {
  const { name } = property;
  const given = component.properties?.find((other) => declaredName(other) === name);
  const value = given?.value;
  const readOnly = !useMay("editor");
  const [typing, setTyping] = useState(/[#$]\{/.test(value ?? ""));
  const [enlarged, setEnlarged] = useState(false);
  const allowed = property.allowed ?? (property.kind === "boolean" ? ["true", "false"] : undefined);
  const marked = isMarked(component, given);
  const secret = property.sensitive === true || marked;
  const isCode = holdsCode.test(name) && !secret;
  const set = (next?: string) => edit(`property ${name}`, (edited) => setProperty(edited, name, next));
  // Empty text is a value of its own only where it could differ from leaving the property unset.
  const keepsEmpty = userNamed || (property.default !== undefined && !property.kind && !allowed);
  const type = (text: string) => set(text === "" && !keepsEmpty ? undefined : text);
  const toggleMark = () =>
    edit(undefined, (edited) => {
      edited.sensitiveProperties = toggled(edited.sensitiveProperties, name, !marked);
      if (marked) setProperty(edited, name, "");
    });
  const code = (
    <Suspense>
      <CodeEditor label={name} value={value ?? ""} readOnly={readOnly} onChange={type} />
    </Suspense>
  );

  const control = (id: string) => {
    if (property.service && !typing) return <ServicePicker id={id} group={group} property={property} value={value} edit={edit} />;
    if (allowed && !typing) {
      const unset: [string, string] = ["", property.default ? `${property.default} (default)` : "Not set"];
      return (
        <Select id={id} value={value} choices={[unset, ...allowed.map((choice): [string, string] => [choice, choice])]} onChange={set} />
      );
    }
    if (isCode) return code;
    const example = examples[property.kind ?? ""];
    const placeholder = value === "" ? "Empty text" : (property.default ?? (example && `Such as ${example}`));
    const text = { id, value: value ?? "", placeholder, spellCheck: false, autoFocus: focused };
    if (secret && !typing) {
      return (
        <input
          {...text}
          type={value?.startsWith("#{") ? "text" : "password"}
          autoComplete="new-password"
          onFocus={({ target }) => target.select()}
          onChange={({ target }) => type(target.value)}
        />
      );
    }
    return <textarea {...text} className="mono" rows={1} onChange={({ target }) => type(target.value)} />;
  };
  const tools = !readOnly && (
    <>
      {property.expressions && (
        <span
          className="chip plain"
          title={`Takes Expression Language${property.expressions === "flowfile" ? ", with a FlowFile's attributes" : ""}`}
        >
          {"${}"}
        </span>
      )}
      {(allowed ?? property.service) && (
        <Button tone="quiet" icon={Hash} title={`Type a parameter for ${name}`} aria-pressed={typing} onClick={() => setTyping(!typing)} />
      )}
      {secret && (
        <Button
          tone="quiet"
          icon={Eye}
          title={`Show ${name} as you type, on several lines`}
          aria-pressed={typing}
          onClick={() => setTyping(!typing)}
        />
      )}
      {userNamed && <Button tone="quiet" icon={Lock} title={`Keep ${name} secret`} aria-pressed={marked} onClick={toggleMark} />}
      {isCode && <Button tone="quiet" icon={Maximize2} title={`Enlarge ${name}`} onClick={() => setEnlarged(true)} />}
      {value !== undefined && (
        <Button
          tone="quiet"
          icon={userNamed ? X : RotateCcw}
          title={`${userNamed ? "Remove" : "Reset"} ${name}`}
          onClick={() => set(undefined)}
        />
      )}
    </>
  );
  return (
    <div className="stack tight">
      <Field
        label={name}
        required={property.required === true && property.default === undefined}
        help={value === mask && !secret ? hiddenHelp : property.description}
        faults={faults}
        tools={tools}
      >
        {control}
      </Field>
      {property.expressions && value?.includes("${") && !secret && !readOnly && faults.every(({ warning }) => warning) && (
        <ExpressionPreview group={group} component={component.id} property={name} />
      )}
      {enlarged && (
        <Dialog title={name} size="large" onClose={() => setEnlarged(false)}>
          <div className="enlarged">{code}</div>
        </Dialog>
      )}
    </div>
  );
}
