import { List } from "lucide-react";
import type { ReactNode } from "react";
import type { DraftBackPressure, DraftConnection, DraftGroup, Finding } from "../api/schema";
import { connectionName, ends, nameOf, toggled } from "../draft/model";
import { editor, useFindings } from "../draft/store";
import { Button } from "../kit/Button";
import { Meter } from "../kit/charts";
import { Checkbox, SelectField, TextField } from "../kit/Field";
import { duration } from "../kit/format";
import { Pairs } from "../kit/Pairs";
import { Countdown } from "../live/State";
import { fullness, useLive } from "../live/store";
import { browseQueue } from "../queue/QueueBrowser";
import { useMay } from "../session/session";
import { traffic } from "./Activity";
import { binder, Editable, Findings, Heading } from "./parts";
import { RelationshipPicker } from "./relationships";

const prioritizers = {
  PriorityAttribute: "Lowest priority attribute",
  OldestFlowFileFirst: "Oldest FlowFile",
  NewestFlowFileFirst: "Newest FlowFile",
  FirstInFirstOut: "First in",
};

export function ConnectionPanel({ group, connection, tools }: { group: DraftGroup; connection: DraftConnection; tools: ReactNode }) {
  const findings = useFindings(connection.id);
  const status = useLive((live) => live.connections.get(connection.id));
  const editable = useMay("editor");
  const edit = editor(group.id, connection.id, (edited) => edited.connections);
  const bind = binder(connection, edit, findings);
  const source = group.processors?.find(({ id }) => id === connection.from);
  const order = connection.prioritizers ?? [];
  const targets = [...ends(group)].flatMap(([id, { box, port }]): [string, string][] => {
    if (box.kind === "groups") return port && box.part.inputPorts?.includes(port) ? [[id, `${nameOf(box.part)}/${nameOf(port)}`]] : [];
    return box.kind === "inputPorts" ? [] : [[id, nameOf(box.part)]];
  });
  return (
    <>
      <Heading title={connectionName(group, connection)} tools={tools}>
        <Findings findings={findings.filter(({ key }) => !["name", "expiration", "backPressure"].includes(key ?? ""))} />
      </Heading>
      {status && (
        <div className="stack tight">
          <Meter share={fullness(status)} label="Back pressure" />
          <Pairs
            label="Queue"
            pairs={[
              ["Queued", traffic(status.queued)],
              ["Longest wait", status.waitingSince ? <Age since={status.waitingSince} /> : "None"],
              [
                "Penalized",
                status.penaltyEnds ? (
                  <>
                    {status.penalized}, the first for <Countdown until={status.penaltyEnds} />
                  </>
                ) : (
                  0
                ),
              ],
              ["In use", status.inFlight + status.held],
              ["Quarantined", status.quarantined.count],
              ["In", traffic(status.in)],
              ["Out", traffic(status.out)],
            ]}
          />
          {editable && (
            <Button icon={List} onClick={() => browseQueue(group, connection)}>
              Browse the queue
            </Button>
          )}
        </div>
      )}
      <Editable>
        {source && (
          <RelationshipPicker
            processor={source}
            chosen={connection.relationships}
            onChange={(chosen) => edit(undefined, (edited) => (edited.relationships = chosen))}
          />
        )}
        <SelectField
          label="To"
          choices={targets}
          value={connection.to}
          onChange={(to = "") => edit(undefined, (edited) => (edited.to = to))}
        />
        <TextField label="Name" {...bind("name")} />
        <BackPressure
          value={connection.backPressure}
          usual={group.defaultBackPressure}
          faults={findings.filter(({ key }) => key === "backPressure")}
          onChange={(value) => edit("backPressure", (edited) => (edited.backPressure = value))}
        />
        <TextField
          label="Expiration"
          placeholder={group.defaultExpiration ?? "Never"}
          help="The age at which a FlowFile is dropped."
          {...bind("expiration")}
        />
        <div className="stack tight" role="group" aria-label="First out">
          <h3>First out</h3>
          {[...Object.entries(prioritizers), ...order.flatMap((name) => (name in prioritizers ? [] : [[name, name] as const]))].map(
            ([name, text]) => (
              <Checkbox
                key={name}
                checked={order.includes(name)}
                onChange={(on) => edit(undefined, (edited) => (edited.prioritizers = toggled(order, name, on)))}
              >
                {text} {order.length > 1 && order.includes(name) && <span className="chip accent">{order.indexOf(name) + 1}</span>}
              </Checkbox>
            ),
          )}
          <p className="muted">Each later choice breaks ties. With none, the first in is the first out.</p>
        </div>
        <TextField label="Comments" lines {...bind("comments")} />
      </Editable>
    </>
  );
}

function Age({ since }: { since: string }) {
  const now = useLive((live) => live.time);
  return <time dateTime={since}>{duration(now - Date.parse(since))}</time>;
}

interface PressureProps {
  value?: DraftBackPressure;
  usual?: DraftBackPressure;
  faults: Finding[];
  onChange: (value: DraftBackPressure) => void;
}

export function BackPressure({ value, usual, faults, onChange }: PressureProps) {
  const about = (key: string) => faults.filter(({ message }) => message.startsWith("size") === (key === "size"));
  return (
    <div className="columns">
      <TextField
        label="Back pressure count"
        placeholder={usual?.count ?? "10000"}
        value={value?.count}
        faults={about("count")}
        onChange={(count) => onChange({ ...value, count })}
      />
      <TextField
        label="Back pressure size"
        placeholder={usual?.size ?? "1 GB"}
        value={value?.size}
        faults={about("size")}
        onChange={(size) => onChange({ ...value, size })}
      />
    </div>
  );
}
