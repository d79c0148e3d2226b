import { useCallback } from "react";
import { answer, api } from "../api/client";
import type { TenantInfo } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { Meter } from "../kit/charts";
import { Failure } from "../kit/Failure";
import { amount, duration, moment, plural, size } from "../kit/format";
import { Pairs } from "../kit/Pairs";

interface UseProps {
  label: string;
  used: number;
  quota?: number | string;
  format?: (value: number) => string;
}

export function Use({ label, used, quota, format = (count) => count.toLocaleString("en") }: UseProps) {
  return (
    <div className="stack tight">
      <span>
        <strong>{format(used)}</strong> <span className="muted">of {format(Number(quota))}</span>
      </span>
      <Meter share={used / Number(quota)} label={label} />
    </div>
  );
}

const gibHours = (byteSeconds: number) => `${amount(byteSeconds / 2 ** 30 / 3600)} GiB hours`;

export function UsageTab({ info }: { info: TenantInfo }) {
  const { name, usage, quotas } = info;
  const { data: totals, error } = useQuery(
    useCallback(() => answer(api.GET("/api/v1/tenants/{tenant}/usage", { params: { path: { tenant: name } } })), [name]),
  );
  const uses: UseProps[] = [
    { label: "Memory", used: usage.memoryBytes, quota: quotas.memory, format: size },
    { label: "Disk", used: usage.diskBytes, quota: quotas.disk, format: size },
    { label: "HTTP connections", used: usage.httpConnections, quota: quotas.httpConnections },
    { label: "Flows", used: usage.flows, quota: quotas.flows },
    { label: "Modules", used: usage.modules, quota: quotas.modules },
    { label: "Components", used: usage.components, quota: quotas.components },
    { label: "Connections", used: usage.connections, quota: quotas.connections },
  ];
  return (
    <>
      <div className="tiles">
        {uses.map((use) => (
          <div key={use.label} className="card stack tight">
            <h3>{use.label}</h3>
            <Use {...use} />
          </div>
        ))}
      </div>
      <Failure error={error} />
      {totals && (
        <section className="card stack tight">
          <h3>In all, since {moment(totals.since)}</h3>
          <Pairs
            label="Totals"
            pairs={[
              ["CPU time", duration(totals.cpuSeconds * 1000)],
              ["Memory", gibHours(totals.memoryByteSeconds)],
              ["Disk", gibHours(totals.diskByteSeconds)],
              ["Taken in", `${plural(totals.flowFilesIn, "FlowFile")}, ${size(totals.bytesIn)}`],
              ["Given out", `${plural(totals.flowFilesOut, "FlowFile")}, ${size(totals.bytesOut)}`],
              ["Requests", totals.requests.toLocaleString("en")],
            ]}
          />
        </section>
      )}
    </>
  );
}
