import { useState } from "react";
import type { DraftComponent, DraftGroup, Relationship } from "../api/schema";
import { descriptorOf, meets } from "../draft/catalog";
import { ends, nameOf, toggled } from "../draft/model";
import { type Editor, useDraft } from "../draft/store";
import { Checkbox, Prose, SelectField, TextField } from "../kit/Field";

/** Lists a processor's relationships: those that the last review found, or until then those that its type declares. */
export function useRelationships(processor: DraftComponent | undefined, named: string[] = []): Relationship[] {
  const catalog = useDraft((state) => state.catalog);
  const reviewed = useDraft((state) => state.review.relationships[processor?.id ?? ""]);
  if (!processor) return [];
  const descriptor = descriptorOf(catalog, processor);
  const declared = descriptor?.relationships?.filter(({ when }) => meets(descriptor, processor, when)) ?? [];
  // One that is named but no longer exists stays, so that it can be unticked.
  const names = new Set([...(reviewed ?? declared.map(({ name }) => name)), ...named]);
  return [...names].map((name) => declared.find((relationship) => relationship.name === name) ?? { name });
}

export function RelationshipPicker({
  processor,
  chosen = [],
  onChange,
}: {
  processor: DraftComponent;
  chosen?: string[];
  onChange: (chosen: string[]) => void;
}) {
  const [original] = useState(chosen);
  const offered = useRelationships(processor, original);
  return (
    <div className="stack tight" role="group" aria-label="Relationships">
      <h3>Relationships</h3>
      {offered.map(({ name, description }) => (
        <Checkbox key={name} checked={chosen.includes(name)} onChange={(checked) => onChange(toggled(chosen, name, checked))}>
          <span>
            <strong>{name}</strong>{" "}
            <span className="muted">
              <Prose text={description ?? ""} />
            </span>
          </span>
        </Checkbox>
      ))}
      {offered.length === 0 && <p className="muted">With its present settings, {nameOf(processor)} has none.</p>}
    </div>
  );
}

/** What becomes of each relationship: where it is connected, and whether it is dropped or retried. */
export function Routing({ group, processor, edit }: { group: DraftGroup; processor: DraftComponent; edit: Editor<DraftComponent> }) {
  const { autoTerminate = [], retry = {} } = processor;
  const retried = retry.relationships ?? [];
  const outgoing = group.connections?.filter(({ from }) => from === processor.id) ?? [];
  const offered = useRelationships(processor, [
    ...autoTerminate,
    ...retried,
    ...outgoing.flatMap(({ relationships }) => relationships ?? []),
  ]);
  const setRetry = (key: "count" | "backoff" | "maxBackoff") => ({
    value: retry[key],
    onChange: (value?: string) => edit(key, (edited) => (edited.retry = { ...retry, [key]: value })),
  });
  const retryOn = (relationships: string[]) =>
    edit(undefined, (edited) => (edited.retry = relationships.length > 0 ? { ...retry, relationships } : undefined));
  return (
    <>
      {offered.map(({ name, description }) => {
        const targets = outgoing.flatMap(({ to, relationships }) =>
          relationships?.includes(name) ? (ends(group).get(to)?.box.part ?? []) : [],
        );
        return (
          <div key={name} className="stack tight" role="group" aria-label={name}>
            <div className="row">
              <strong className="clip spacer">{name}</strong>
              {targets.length > 0 && <span className="muted clip">→ {targets.map(nameOf).join(", ")}</span>}
              {(targets.length === 0 || autoTerminate.includes(name)) && (
                <Checkbox
                  checked={autoTerminate.includes(name)}
                  onChange={(on) => edit(undefined, (edited) => (edited.autoTerminate = toggled(autoTerminate, name, on)))}
                >
                  Drop
                </Checkbox>
              )}
              <Checkbox checked={retried.includes(name)} onChange={(on) => retryOn(toggled(retried, name, on))}>
                Retry
              </Checkbox>
            </div>
            {description && (
              <p className="muted">
                <Prose text={description} />
              </p>
            )}
          </div>
        );
      })}
      {retried.length > 0 && (
        <>
          <div className="columns">
            <TextField label="Retries" placeholder="10" {...setRetry("count")} />
            <TextField label="Longest delay" placeholder="10 min" {...setRetry("maxBackoff")} />
          </div>
          <SelectField
            label="Between attempts"
            choices={[
              ["", "Penalize the FlowFile"],
              ["yield", "Yield the processor"],
            ]}
            {...setRetry("backoff")}
          />
        </>
      )}
    </>
  );
}
