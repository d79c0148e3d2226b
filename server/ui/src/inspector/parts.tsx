import type { ReactNode } from "react";
import type { DraftGroup, Finding } from "../api/schema";
import { beginConnection, refusalOf } from "../canvas/connect";
import { type Box, boxes, nameOf } from "../draft/model";
import type { Editor } from "../draft/store";
import { Prose, SelectField } from "../kit/Field";
import { sentence } from "../kit/format";
import { useMay } from "../session/session";

export function Heading({
  title,
  subtitle,
  tools,
  children,
}: {
  title: string;
  subtitle?: string;
  tools?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <header className="stack tight">
      <div className="row">
        <h2 className="clip spacer" title={title}>
          {title}
        </h2>
        {tools}
      </div>
      {subtitle && (
        <p className="muted">
          <Prose text={subtitle} />
        </p>
      )}
      {children}
    </header>
  );
}

/** Fields that a viewer can read but not change. */
export function Editable({ children }: { children: ReactNode }) {
  return (
    <fieldset className="stack" disabled={!useMay("editor")}>
      {children}
    </fieldset>
  );
}

export function Findings({ findings }: { findings: Finding[] }) {
  return findings.map((finding, index) => (
    <p key={index} className={finding.warning ? "note warn" : "note bad"}>
      {sentence(finding.message)}
    </p>
  ));
}

type TextKeys<T> = { [K in keyof T & string]-?: undefined extends T[K] ? (string extends T[K] ? K : never) : never }[keyof T & string];

/** Gives the function that ties a field to a key of a part, with the problems found there. */
export function binder<T>(part: T, edit: Editor<T>, findings: Finding[]) {
  return (key: TextKeys<T>) => ({
    value: part[key] as string | undefined,
    faults: findings.filter((finding) => finding.key === key),
    onChange: (value: string | undefined) => edit(key, (edited) => Object.assign(edited as object, { [key]: value })),
  });
}

/** Draws a connection without a pointer. */
export function ConnectTo({ group, from }: { group: DraftGroup; from: Box }) {
  const targets = boxes(group).filter((to) => !refusalOf(from, to));
  if (targets.length === 0) return null;
  const choices = targets.map(({ part }): [string, string] => [part.id, nameOf(part)]);
  const onChange = (id?: string) => targets.filter(({ part }) => part.id === id).forEach((to) => beginConnection(group.id, from, to));
  return <SelectField label="Connect to" value="" choices={[["", "Choose…"], ...choices]} onChange={onChange} />;
}
