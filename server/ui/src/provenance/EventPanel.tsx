import "../queue/queue.css";
import { RotateCcw } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { answer, api } from "../api/client";
import type { AttributeChange, EventDetails, Snapshot } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { sentence, size } from "../kit/format";
import { attempt, confirm, notify } from "../kit/notices";
import { Pairs } from "../kit/Pairs";
import { Table } from "../kit/Table";
import { Tabs } from "../kit/Tabs";
import { Content } from "../queue/Content";
import { href } from "../shell/place";
import { componentOf, EventType } from "./parts";
import { lineageHref } from "./places";

const route = "/api/v1/tenants/{tenant}/provenance/{uuid}/events/{event}";
const sides = ["Before", "After"] as const;

interface EventPath {
  tenant: string;
  uuid: string;
  event: string;
}

/** One event, and the FlowFile on either side of it. Give it a key for each event. */
export function EventPanel({ path: given, isSubject, onReplay }: { path: EventPath; isSubject: boolean; onReplay: () => void }) {
  const [path] = useState(given);
  const { data: event, error } = useQuery(useCallback(() => answer(api.GET(route, { params: { path } })), [path]));
  const [side, setSide] = useState<(typeof sides)[number]>("After");
  const replay = async () => {
    const body = `A copy of the FlowFile, as it was before this event, joins the queue ${event?.connection ?? ""} and is processed again.`;
    if (!(await confirm({ title: "Replay this FlowFile?", body, label: "Replay" }))) return;
    const { connection } = await answer(api.POST(`${route}/replay`, { params: { path } }));
    notify(`A copy is queued on ${connection}`);
    onReplay();
  };
  const snapshot = side === "Before" ? event?.before : event?.after;
  return (
    <aside className="stack event" aria-label="Event">
      <Failure error={error} />
      {event && (
        <>
          <div className="row">
            <EventType type={event.type} />
            <h2 className="clip spacer">{componentOf(event)}</h2>
            <Button icon={RotateCcw} disabled={Boolean(event.notReplayable)} onClick={() => attempt(replay)}>
              Replay
            </Button>
          </div>
          <Pairs label="Facts" pairs={factsOf(event, path.tenant, isSubject)} />
          {event.notReplayable && <p className="note plain">{sentence(event.notKept ?? `No replay: ${event.notReplayable}`)}.</p>}
          {event.before && <Changes changes={event.changes} />}
          {event.before && <Tabs tabs={sides} current={side} onChange={setSide} />}
          {snapshot && <Version key={side} path={path} snapshot={snapshot} before={side === "Before"} />}
        </>
      )}
    </aside>
  );
}

function factsOf(event: EventDetails, tenant: string, isSubject: boolean): [string, ReactNode][] {
  const sizes = new Set([event.before, event.after].flatMap((snapshot) => (snapshot ? [size(snapshot.size)] : [])));
  const facts: [string, ReactNode][] = [
    ["Time", new Date(event.time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })],
    [
      "FlowFile",
      isSubject ? (
        event.uuid
      ) : (
        <a href={lineageHref(tenant, event.uuid, event.id)} title="Trace this FlowFile">
          {event.uuid}
        </a>
      ),
    ],
    ["Flow", <a href={href(tenant, "flows", event.flow)}>{event.flow}</a>],
    ["Came from", event.connection],
    [event.children?.[0] === event.uuid ? "Parents" : "Children", event.count?.toLocaleString("en")],
    ["Size", [...sizes].join(" → ")],
    ["Details", event.details],
  ];
  return facts.filter(([, value]) => Boolean(value));
}

function Changes({ changes }: { changes: AttributeChange[] }) {
  const valueOr = (value: string | undefined, absent: string) =>
    value === undefined ? <span className="muted">{absent}</span> : <span className="mono">{value}</span>;
  return (
    <div className="stack tight changes">
      <h3>Attribute changes</h3>
      <Table
        label="Attribute changes"
        rows={changes}
        keyOf={({ key }) => key}
        empty="No attribute changed."
        columns={[
          { title: "Attribute", cell: ({ key }) => key },
          { title: "Before", cell: ({ before }) => valueOr(before, "not set") },
          { title: "After", cell: ({ after }) => valueOr(after, "removed") },
        ]}
      />
    </div>
  );
}

function Version({ path, snapshot, before }: { path: EventPath; snapshot: Snapshot; before: boolean }) {
  const read = () => answer(api.GET(`${route}/content`, { params: { path, query: { before } }, parseAs: "stream" }));
  return (
    <>
      {snapshot.notKept ? (
        <p className="note plain">{sentence(snapshot.notKept)}.</p>
      ) : (
        <Content name={snapshot.attributes.filename || path.uuid} size={snapshot.size} read={read} />
      )}
      <h3>Attributes</h3>
      <Pairs label="Attributes" pairs={Object.entries(snapshot.attributes)} />
    </>
  );
}
