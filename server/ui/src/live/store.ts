import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useSyncExternalStore } from "react";
import { create } from "zustand";
import { answer, api, Refusal } from "../api/client";
import type { ConnectionStatus, NodeStatus, ServiceStatus, Status, StatusEvent } from "../api/schema";
import { sentence } from "../kit/format";

const secondsCharted = 60;
const reconnectAfter = 2000;
const still = Array<number>(secondsCharted).fill(0);

export interface LiveNode {
  status: NodeStatus;
  /** FlowFiles a second, oldest first. */
  rates: number[];
}

/** What the open flow is doing. An entry stays the same object while it does not change, so that little is drawn again. */
interface Live {
  /** Why the stream is not being followed. */
  broken?: string;
  revision: number;
  /** The server's time at its last event, in milliseconds. Countdowns use it, since the browser's clock may differ. */
  time: number;
  status?: Status;
  nodes: Map<string, LiveNode>;
  connections: Map<string, ConnectionStatus>;
  services: Map<string, ServiceStatus>;
}

const unknown: Live = {
  broken: undefined,
  revision: 0,
  time: 0,
  status: undefined,
  nodes: new Map(),
  connections: new Map(),
  services: new Map(),
};

export const useLive = create<Live>(() => unknown);

function sameOr<T>(earlier: T | undefined, later: T): T {
  return earlier && JSON.stringify(earlier) === JSON.stringify(later) ? earlier : later;
}

function byId<T extends { id: string }>(earlier: Map<string, T>, list: T[]): Map<string, T> {
  return new Map(list.map((entry) => [entry.id, sameOr(earlier.get(entry.id), entry)]));
}

function advance(earlier: LiveNode | undefined, status: NodeStatus, seconds: number): LiveNode {
  if (!earlier) return { status, rates: still };
  const moved = Math.max(status.in.count - earlier.status.in.count, status.out.count - earlier.status.out.count, 0);
  return sameOr(earlier, { status, rates: [...earlier.rates.slice(1), moved / Math.max(seconds, 0.5)] });
}

function receive(event: StatusEvent): void {
  useLive.setState((live) => {
    const status = event.status ?? live.status;
    const time = Date.parse(event.time);
    if (!status) return live;
    const nodes = new Map(status.nodes.map((node) => [node.id, advance(live.nodes.get(node.id), node, (time - live.time) / 1000)]));
    const connections = byId(live.connections, status.connections);
    return {
      broken: undefined,
      revision: event.revision,
      time,
      status,
      nodes,
      connections,
      services: byId(live.services, status.services),
    };
  });
}

async function follow(path: { tenant: string; flow: string }, signal: AbortSignal): Promise<void> {
  const body = await answer(api.GET("/api/v1/tenants/{tenant}/flows/{flow}/events", { params: { path }, parseAs: "stream", signal }));
  await body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .pipeTo(new WritableStream({ write: ({ data }) => receive(JSON.parse(data) as StatusEvent) }));
}

function onVisibilityChange(changed: () => void): () => void {
  document.addEventListener("visibilitychange", changed);
  return () => document.removeEventListener("visibilitychange", changed);
}

/** Follows a flow's event stream, and takes it up again whenever it breaks. */
export function useStream(tenant: string, flow: string): void {
  // A browser has six connections to a server for all its tabs, so a hidden one must not keep its own.
  const hidden = useSyncExternalStore(onVisibilityChange, () => document.hidden);
  useEffect(() => {
    if (hidden) return;
    const watch = new AbortController();
    let timer: number | undefined;
    const retry = (error: unknown) => {
      if (watch.signal.aborted) return;
      useLive.setState({ broken: error instanceof Refusal ? sentence(error.message) : "Reconnecting…" });
      timer = window.setTimeout(connect, reconnectAfter);
    };
    const connect = () => void follow({ tenant, flow }, watch.signal).then(retry, retry);
    connect();
    return () => {
      watch.abort();
      clearTimeout(timer);
      useLive.setState(unknown);
    };
  }, [tenant, flow, hidden]);
}

/** The rate of the last few seconds, which is steadier than that of one. */
export function recentRate({ rates }: LiveNode): number {
  const recent = rates.slice(-5);
  return recent.reduce((sum, rate) => sum + rate, 0) / recent.length;
}

/** How near a queue is to back pressure, from 0 to 1. */
export function fullness({ queued, held, limit, full }: ConnectionStatus): number {
  return full
    ? 1
    : Math.min(Math.max(limit.count ? (queued.count - held) / limit.count : 0, limit.bytes ? queued.bytes / limit.bytes : 0), 0.99);
}
