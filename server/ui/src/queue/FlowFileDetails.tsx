import type { ReactNode } from "react";
import type { FlowFile } from "../api/schema";
import { useDraft } from "../draft/store";
import { sentence } from "../kit/format";
import { Pairs } from "../kit/Pairs";
import { lineageHref } from "../provenance/places";
import { Content, type ReadContent } from "./Content";

/** A FlowFile's attributes and content, under the buttons that act on it. */
export function FlowFileDetails({ file, read, children }: { file: FlowFile; read: ReadContent; children: ReactNode }) {
  const name = file.attributes.filename || file.uuid;
  const tenant = useDraft((state) => state.path.tenant);
  return (
    <section className="stack details" aria-label="FlowFile">
      <div className="row">
        <strong className="clip spacer">{name}</strong>
        <a className="button" href={lineageHref(tenant, file.uuid)}>
          Lineage
        </a>
        {children}
      </div>
      {file.quarantine && <p className="note bad">{sentence(file.quarantine.reason)}</p>}
      {file.quarantine?.stack && <pre>{file.quarantine.stack}</pre>}
      <Content name={name} size={file.size} read={read} />
      <h3>Attributes</h3>
      <Pairs label="Attributes" pairs={Object.entries(file.attributes)} />
    </section>
  );
}
