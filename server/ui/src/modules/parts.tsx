import type { Descriptor } from "../api/schema";
import { Prose } from "../kit/Field";
import { Pairs } from "../kit/Pairs";
import { href } from "../shell/place";

export const shortDigest = (digest: string) => digest.replace("sha256:", "").slice(0, 12);

export function Needs({ needs = [] }: { needs?: string[] }) {
  return (
    <span className="row wrap">
      {needs.length === 0 && <span className="chip good">nothing outside</span>}
      {needs.map((need) => (
        <span key={need} className="chip warn">
          {need}
        </span>
      ))}
    </span>
  );
}

export function FlowLinks({ tenant, flows }: { tenant: string; flows: string[] }) {
  return (
    <span className="row wrap">
      {flows.length === 0 && <span className="muted">No flow</span>}
      {flows.map((flow) => (
        <a key={flow} href={href(tenant, "flows", flow)}>
          {flow}
        </a>
      ))}
    </span>
  );
}

/** What a module says about one of its components. */
export function Component({ descriptor }: { descriptor: Descriptor }) {
  const { type, summary = "", provides, needs, properties = [], relationships = [] } = descriptor;
  const lists = { Properties: properties, Relationships: relationships };
  return (
    <section className="card stack" aria-label={type}>
      <div className="row">
        <h2>{type}</h2>
        <span className="muted spacer">{provides?.join(", ") ?? "Processor"}</span>
        <span className="muted">Asks for</span>
        <Needs needs={needs} />
      </div>
      {summary && (
        <p>
          <Prose text={summary} />
        </p>
      )}
      {Object.entries(lists).map(
        ([title, list]) =>
          list.length > 0 && (
            <div key={title}>
              <h3>{title}</h3>
              <Pairs label={title} pairs={list.map(({ name, description = "" }) => [name, <Prose key={name} text={description} />])} />
            </div>
          ),
      )}
    </section>
  );
}
