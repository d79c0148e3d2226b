import { useCallback, useState } from "react";
import { answer, api, raw } from "../api/client";
import type { Report } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { Dialog } from "../kit/Dialog";
import { Failure, Problems } from "../kit/Failure";
import { TextField } from "../kit/Field";
import { nameFrom } from "../kit/files";
import { plural } from "../kit/format";
import { go } from "../shell/place";

/** Creates an empty flow, or imports a file after showing its report. */
export function NewFlowDialog({ tenant, file, onClose }: { tenant: string; file?: File; onClose: () => void }) {
  const [name, setName] = useState(file && nameFrom(file));
  const [error, setError] = useState<unknown>();
  const translation = useQuery(
    useCallback(
      async () =>
        file &&
        answer(
          api.POST("/api/v1/tenants/{tenant}/translations", { params: { path: { tenant } }, ...raw(file, "application/octet-stream") }),
        ),
      [tenant, file],
    ),
  );
  const create = async (flow: string) => {
    const params = { path: { tenant, flow }, query: { allowInvalid: true }, header: { "If-None-Match": "*" } };
    const source = translation.data?.source ?? `name: ${JSON.stringify(flow)}\n`;
    await answer(api.PUT("/api/v1/tenants/{tenant}/flows/{flow}", { params, ...raw(source, "application/yaml") }));
    go(tenant, "flows", flow);
  };
  const action = {
    label: file ? "Import" : "Create",
    disabled: file && !translation.data,
    run: () => void create(name ?? "").catch(setError),
  };
  return (
    <Dialog title={file ? `Import ${file.name}` : "New flow"} size={file && "medium"} onClose={onClose} action={action}>
      <TextField label="Name" required value={name} onChange={setName} />
      <Failure error={error ?? translation.error} />
      {file && !translation.data && !translation.error && <p className="muted">Reading the file…</p>}
      {translation.data && <ImportReport report={translation.data.report} />}
    </Dialog>
  );
}

function ImportReport({ report }: { report: Report }) {
  const blocking = report.problems.filter(({ warning }) => !warning);
  const warnings = report.problems.filter(({ warning }) => warning);
  return (
    <section className="stack tight report" aria-label="Report">
      {blocking.length === 0 && <p className="note good">Everything in it can run. It is imported stopped.</p>}
      {report.unsupportedTypes.length > 0 && (
        <>
          <h3>Types that Weir lacks</h3>
          <div className="row wrap">
            {report.unsupportedTypes.map(({ type, components }) => (
              <span key={type} className="chip bad" title={components.join("\n")}>
                {type.replace(/.*\./, "")} × {components.length}
              </span>
            ))}
          </div>
        </>
      )}
      {blocking.length > 0 && <h3>{plural(blocking.length, "problem")} to mend on the canvas</h3>}
      <Problems problems={blocking} />
      {warnings.length > 0 && <h3>{plural(warnings.length, "warning")}</h3>}
      <Problems problems={warnings} />
    </section>
  );
}
