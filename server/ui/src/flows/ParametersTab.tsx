import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { DraftContext, DraftGroup, DraftParameter } from "../api/schema";
import { allGroups, nameOf, toggled } from "../draft/model";
import { edit, editGroup, useDraft } from "../draft/store";
import { Editable, Findings } from "../inspector/parts";
import { AddByName } from "../kit/AddByName";
import { Button } from "../kit/Button";
import { Checkbox, Select } from "../kit/Field";

export function ParametersTab() {
  const flow = useDraft((state) => state.flow);
  const findings = useDraft((state) => state.review.findings);
  const contexts = flow.parameterContexts ?? [];
  const owners = allGroups(flow).filter((group) => group === flow || group.parameters);
  return (
    <div className="page stack">
      <h1>Parameters</h1>
      <p className="muted">
        Write <code>{"#{name}"}</code> in a property or a setting. A group looks in its own parameters, then in its context, then in the
        groups around it.
      </p>
      <Findings findings={findings.filter(({ key }) => key?.startsWith("parameter") === true || key === "inherits")} />
      <Editable>
        {owners.map((group) => (
          <ParameterSet
            key={group.id}
            title={group === flow ? "The flow's own" : `Group ${nameOf(group)}`}
            parameters={group.parameters}
            onChange={(parameters, field) =>
              editGroup(group.id, (edited) => (edited.parameters = parameters), field && `${group.id} ${field}`)
            }
          />
        ))}
        {contexts.map((context) => (
          <Context key={context.name} context={context} flow={flow} />
        ))}
        <AddByName
          noun="context"
          taken={contexts.map(({ name }) => name)}
          onAdd={(name) => edit((root) => (root.parameterContexts ??= []).push({ name }))}
        />
      </Editable>
    </div>
  );
}

function Context({ context, flow }: { context: DraftContext; flow: DraftGroup }) {
  const { name, inherits } = context;
  const change = (changes: Partial<DraftContext>, field?: string) =>
    edit(
      (root) => Object.assign(root.parameterContexts?.find((other) => other.name === name) ?? {}, changes),
      field && `context ${name} ${field}`,
    );
  const remove = () =>
    edit((root) => {
      root.parameterContexts = root.parameterContexts?.filter((other) => other.name !== name);
      for (const other of root.parameterContexts ?? []) other.inherits &&= toggled(other.inherits, name, false);
      for (const group of allGroups(root)) if (group.parameterContext === name) group.parameterContext = undefined;
    });
  const others = flow.parameterContexts?.filter((other) => other !== context) ?? [];
  const users = allGroups(flow).filter((group) => group.parameterContext === name);
  return (
    <ParameterSet
      title={`Context ${name}`}
      parameters={context.parameters}
      onChange={(parameters, field) => change({ parameters }, field)}
      tools={<Button tone="quiet" icon={Trash2} title={`Delete the context ${name}`} onClick={remove} />}
    >
      <p className="muted">
        {users.length > 0
          ? `Used by ${users.map((group) => (group.id ? nameOf(group) : "the flow")).join(", ")}.`
          : "No group uses it. Choose it in a group's settings."}
      </p>
      {others.length > 0 && (
        <div className="row wrap">
          <span className="muted">Inherits</span>
          {others.map((other) => (
            <Checkbox
              key={other.name}
              checked={inherits?.includes(other.name) ?? false}
              onChange={(on) => change({ inherits: toggled(inherits, other.name, on) })}
            >
              {other.name}
            </Checkbox>
          ))}
        </div>
      )}
    </ParameterSet>
  );
}

const sources = { value: "Text", env: "Environment variable", file: "File" };
type Source = keyof typeof sources;

interface SetProps {
  title: string;
  parameters?: DraftParameter[];
  onChange: (parameters: DraftParameter[], field?: string) => void;
  tools?: ReactNode;
  children?: ReactNode;
}

function ParameterSet({ title, parameters = [], onChange, tools, children }: SetProps) {
  return (
    <section className="card stack" aria-label={title}>
      <div className="row">
        <h2 className="clip spacer">{title}</h2>
        {tools}
      </div>
      {children}
      {parameters.map((parameter, index) => {
        const { name, sensitive, comments } = parameter;
        const source = (["env", "file"] as const).find((key) => parameter[key] !== undefined) ?? "value";
        const replace = (next: DraftParameter, field?: string) => onChange(parameters.with(index, next), field);
        const text = { "aria-label": name, value: parameter[source] ?? "", placeholder: "Not set", spellCheck: false };
        const type = (typed: string) => replace({ ...parameter, [source]: source === "value" ? typed || undefined : typed }, name);
        return (
          <div key={name} className="parameter">
            <strong className="clip" title={comments ?? name}>
              {name}
            </strong>
            <Select
              label={`Source of ${name}`}
              choices={Object.entries(sources)}
              value={source}
              onChange={(next) => replace({ name, sensitive, comments, [next as Source]: "" })}
            />
            {sensitive && source === "value" ? (
              <input
                {...text}
                type="password"
                autoComplete="new-password"
                onFocus={({ target }) => target.select()}
                onChange={({ target }) => type(target.value)}
              />
            ) : (
              <textarea {...text} className="mono" rows={1} onChange={({ target }) => type(target.value)} />
            )}
            <Checkbox
              checked={sensitive ?? false}
              onChange={(on) => replace({ ...parameter, sensitive: on, value: on ? parameter.value : undefined })}
            >
              Secret
            </Checkbox>
            <Button tone="quiet" icon={Trash2} title={`Delete ${name}`} onClick={() => onChange(parameters.toSpliced(index, 1))} />
          </div>
        );
      })}
      <AddByName noun="parameter" taken={parameters.map(({ name }) => name)} onAdd={(name) => onChange([...parameters, { name }])} />
    </section>
  );
}
