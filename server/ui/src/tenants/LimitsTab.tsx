import { useState } from "react";
import { answer, api } from "../api/client";
import type { Grants, Quotas, TenantInfo } from "../api/schema";
import { Button } from "../kit/Button";
import { TextField } from "../kit/Field";
import { size } from "../kit/format";
import { ListField } from "../kit/ListField";
import { attempt, notify } from "../kit/notices";
import { useMay } from "../session/session";

const quotaTitles: Record<keyof Quotas, string> = {
  memory: "Memory",
  disk: "Disk",
  cpuWeight: "CPU weight",
  requestRate: "Requests a second",
  httpConnections: "HTTP connections",
  flows: "Flows",
  modules: "Modules",
  components: "Components",
  connections: "Connections",
};

const grantFields: Record<keyof Grants, { label: string; placeholder: string }> = {
  http: { label: "HTTP hosts", placeholder: "api.example.com:443" },
  sockets: { label: "Sockets", placeholder: "10.0.0.0/8:5432" },
  listen: { label: "Addresses to listen on", placeholder: "0.0.0.0:9000-9009" },
  files: { label: "Paths beyond its private directory", placeholder: "/srv/inbox" },
  env: { label: "Environment variables", placeholder: "FTP_PASSWORD" },
};

const entries = Object.entries as <K extends string, V>(record: Record<K, V>) => [K, V][];
const isSize = (quota: string) => quota === "memory" || quota === "disk";

/** Only what was changed is sent, so that the other quotas go on following the server's defaults. */
export function LimitsTab({ info, onChange }: { info: TenantInfo; onChange: () => void }) {
  const editable = useMay("operator");
  const [quotas, setQuotas] = useState<Partial<Record<keyof Quotas, string>>>({});
  const [grants, setGrants] = useState<Grants>({});
  const save = async () => {
    // Text that is no number goes as it is, for the server to read or refuse.
    const typed = Object.entries(quotas).map(([quota, text]) => [quota, /^\d*$/.test(text) ? Number(text) : text] as const);
    await answer(
      api.PATCH("/api/v1/tenants/{tenant}", {
        params: { path: { tenant: info.name } },
        body: { quotas: Object.fromEntries(typed), grants },
      }),
    );
    notify("Saved.");
    setQuotas({});
    setGrants({});
    onChange();
  };
  return (
    <fieldset className="stack" disabled={!editable}>
      <section className="card stack">
        <h2>Quotas</h2>
        <div className="tiles">
          {entries(quotaTitles).map(([quota, label]) => (
            <TextField
              key={quota}
              label={label}
              placeholder="The server's default"
              value={quotas[quota] ?? (isSize(quota) ? size(Number(info.quotas[quota])) : String(info.quotas[quota]))}
              onChange={(text = "") => setQuotas({ ...quotas, [quota]: text })}
            />
          ))}
        </div>
      </section>
      <section className="card stack">
        <h2>Grants</h2>
        <p className="muted">What its flows may reach, one to a line. A component that loses a grant becomes invalid at once.</p>
        {entries(grantFields).map(([kind, { label, placeholder }]) => (
          <ListField
            key={kind}
            label={label}
            placeholder={editable ? `Such as ${placeholder}` : "None"}
            value={grants[kind] ?? info.grants[kind] ?? []}
            onChange={(list) => setGrants({ ...grants, [kind]: list })}
          />
        ))}
      </section>
      {editable && (
        <div className="row end">
          <Button tone="primary" disabled={Object.keys({ ...quotas, ...grants }).length === 0} onClick={() => attempt(save)}>
            Save
          </Button>
        </div>
      )}
    </fieldset>
  );
}
