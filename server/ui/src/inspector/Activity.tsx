import { useCallback } from "react";
import { answer, api } from "../api/client";
import type { NodeStatus, Traffic } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { useDraft } from "../draft/store";
import { Button } from "../kit/Button";
import { Sparkline } from "../kit/charts";
import { Failure } from "../kit/Failure";
import { amount, duration, plural, sentence, size } from "../kit/format";
import { attempt, confirm } from "../kit/notices";
import { Pairs } from "../kit/Pairs";
import { Bulletins } from "../live/State";
import { recentRate, useLive } from "../live/store";
import { searchHref } from "../provenance/places";
import { useMay } from "../session/session";

export const traffic = ({ count, bytes }: Traffic) => `${plural(count, "FlowFile")}, ${size(bytes)}`;

function traps({ traps = {} }: NodeStatus): string {
  return (
    Object.entries(traps)
      .map(([cause, count]) => `${cause}: ${count.toLocaleString("en")}`)
      .join(", ") || "None"
  );
}

function cpuTime({ cpuSeconds }: NodeStatus): string {
  if (cpuSeconds >= 60) return duration(cpuSeconds * 1000);
  return cpuSeconds >= 1 ? `${cpuSeconds.toFixed(1)} s` : `${amount(cpuSeconds * 1000)} ms`;
}

function memory({ memoryBytes, sharedMemoryBytes, digest }: NodeStatus): string {
  if (sharedMemoryBytes === 0) return size(memoryBytes);
  const shared = `${size(sharedMemoryBytes)}, shared by ${digest ? "this module's components" : "all built-ins"}`;
  return memoryBytes > 0 ? `${size(memoryBytes)} of its own and ${shared}` : shared;
}

/** What a node has done since its flow was loaded. */
export function Activity({ id }: { id: string }) {
  const live = useLive((state) => state.nodes.get(id));
  const editable = useMay("editor");
  const { tenant, flow } = useDraft((state) => state.path);
  if (!live) return <p className="muted">It has not been applied yet.</p>;
  const { status } = live;
  const counters = Object.entries(status.counters ?? {}).map(([name, count]): [string, string] => [name, count.toLocaleString("en")]);
  return (
    <div className="stack">
      {status.reason && <p className="note plain">{sentence(status.reason)}</p>}
      <div className="stack tight chart">
        <div className="row">
          <h3 className="spacer">Last minute</h3>
          <strong>{amount(recentRate(live))} FlowFiles/s</strong>
        </div>
        <Sparkline values={live.rates} width={340} height={56} />
      </div>
      <Pairs
        label="Totals"
        pairs={[
          ["In", traffic(status.in)],
          ["Out", traffic(status.out)],
          ["Triggers", `${status.triggers.toLocaleString("en")}, of which ${status.failures.toLocaleString("en")} failed`],
          ["Active tasks", status.activeTasks],
          ["Yields", status.yields.toLocaleString("en")],
          ["Penalized", plural(status.penalties, "FlowFile")],
          ["Traps", traps(status)],
          ["CPU time", cpuTime(status)],
          ["Memory", memory(status)],
        ]}
      />
      {editable && <a href={searchHref(tenant, { flow, component: id })}>Show its provenance events</a>}
      {counters.length > 0 && <h3>Counters</h3>}
      {counters.length > 0 && <Pairs label="Counters" pairs={counters} />}
      {status.bulletins && <h3>Bulletins</h3>}
      <Bulletins bulletins={status.bulletins} />
      {editable && status.kind === "processor" && <StoredState component={id} />}
    </div>
  );
}

const statePath = "/api/v1/tenants/{tenant}/flows/{flow}/components/{component}/state";
const keysShown = 100;

function StoredState({ component }: { component: string }) {
  const path = useDraft((state) => state.path);
  const state = useQuery(useCallback(() => answer(api.GET(statePath, { params: { path: { ...path, component } } })), [path, component]));
  const entries = Object.entries(state.data ?? {});
  const clear = async () => {
    if (!(await confirm({ title: "Clear the state?", body: "A source may then take everything again.", label: "Clear", danger: true })))
      return;
    await answer(api.DELETE(statePath, { params: { path: { ...path, component } } }));
    state.reload();
  };
  if (entries.length === 0) return <Failure error={state.error} />;
  return (
    <>
      <div className="row">
        <h3 className="spacer">State, {plural(entries.length, "key")}</h3>
        <Button onClick={() => attempt(clear)}>Clear</Button>
      </div>
      <Pairs label="State" pairs={entries.slice(0, keysShown)} />
    </>
  );
}
