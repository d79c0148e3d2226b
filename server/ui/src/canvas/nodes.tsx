import { Handle, type NodeProps, NodeResizer, Position } from "@xyflow/react";
import { ArrowDown, Layers, MessageSquareWarning, TriangleAlert } from "lucide-react";
import { memo, useMemo } from "react";
import { useShallow } from "zustand/react/shallow";
import { typeName } from "../draft/catalog";
import { allGroups, members, nameOf } from "../draft/model";
import { findingsOf, useDraft } from "../draft/store";
import { Sparkline } from "../kit/charts";
import { amount, plural } from "../kit/format";
import { bulletinTone, lookOf, State } from "../live/State";
import { recentRate, useLive } from "../live/store";
import { useMay } from "../session/session";
import type { BoxNode, LabelNode } from "./graph";
import { kinds } from "./kinds";

/** A connection is drawn from here, and dropped anywhere on another box. */
function Outlet({ connectable }: { connectable: boolean }) {
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      <Handle type="source" position={Position.Bottom} isConnectable={connectable} isConnectableEnd={false} title="Drag to connect">
        <ArrowDown size={12} />
      </Handle>
    </>
  );
}

function ProblemBadge({ ids }: { ids: string[] }) {
  const messages = useDraft(
    useShallow((state) => ids.flatMap((id) => findingsOf(state, id)).flatMap(({ warning, message }) => (warning ? [] : [message]))),
  );
  if (messages.length === 0) return null;
  return (
    <span className="chip bad" title={messages.join("\n")} aria-label={plural(messages.length, "problem")}>
      <TriangleAlert size={12} />
      {messages.length}
    </span>
  );
}

function Processor({ data: { box }, isConnectable }: NodeProps<BoxNode>) {
  const live = useLive((state) => state.nodes.get(box.part.id));
  const bulletins = live?.status.bulletins;
  return (
    <div className={`box large ${lookOf(live?.status.state).tone}`}>
      <div className="row">
        <strong className="clip spacer" title={nameOf(box.part)}>
          {nameOf(box.part)}
        </strong>
        {bulletins && (
          <span
            className={`chip ${bulletinTone(bulletins)}`}
            title={bulletins.at(-1)?.message}
            aria-label={plural(bulletins.length, "bulletin")}
          >
            <MessageSquareWarning size={12} />
          </span>
        )}
        <ProblemBadge ids={[box.part.id]} />
      </div>
      <div className="row muted">
        <span className="clip spacer">{typeName(box.part)}</span>
        {live && <span className="number">{amount(recentRate(live))}/s</span>}
      </div>
      <div className="row">
        <State status={live?.status} />
        <span className="spacer" />
        {live?.rates.some(Boolean) && <Sparkline values={live.rates} width={60} height={18} />}
      </div>
      <Outlet connectable={isConnectable} />
    </div>
  );
}

function Group({ data: { box }, isConnectable }: NodeProps<BoxNode>) {
  const inside = useMemo(() => {
    const groups = allGroups(box.part);
    const connections = groups.flatMap((group) => group.connections ?? []).map(({ id }) => id);
    const processors = groups.flatMap((group) => group.processors ?? []).map(({ id }) => id);
    return { connections, processors, all: [...new Set([box.part.id, ...connections, ...groups.flatMap(members).map(({ id }) => id)])] };
  }, [box.part]);
  const { running, queued, bulletins } = useLive(
    useShallow(({ nodes, connections }) => {
      const states = inside.processors.flatMap((id) => nodes.get(id)?.status ?? []);
      return {
        running: states.filter(({ state }) => !["stopped", "disabled", "invalid"].includes(state)).length,
        queued: inside.connections.reduce((sum, id) => sum + (connections.get(id)?.queued.count ?? 0), 0),
        bulletins: states.some((status) => status.bulletins),
      };
    }),
  );
  return (
    <div className={`box large group ${running > 0 ? "good" : "plain"}`}>
      <div className="row">
        <kinds.groups.icon size={15} />
        <strong className="clip spacer" title={nameOf(box.part)}>
          {nameOf(box.part)}
        </strong>
        {bulletins && (
          <span className="chip warn" title="A processor in it has bulletins">
            <MessageSquareWarning size={12} />
          </span>
        )}
        <ProblemBadge ids={inside.all} />
      </div>
      <div className="muted">
        {running} of {plural(inside.processors.length, "processor")} running
      </div>
      <div className="row">
        <span className="chip plain">
          <Layers size={12} /> {amount(queued)} queued
        </span>
      </div>
      <Outlet connectable={isConnectable} />
    </div>
  );
}

function Port({ data: { box }, isConnectable }: NodeProps<BoxNode>) {
  const status = useLive((state) => state.nodes.get(box.part.id)?.status);
  const { icon: Icon, title } = kinds[box.kind];
  const look = lookOf(status?.state);
  return (
    <div className={`box small row ${box.kind} ${look.tone}`} title={`${title}: ${look.text}`}>
      <Icon size={16} />
      {box.kind !== "funnels" && <strong className="clip spacer">{nameOf(box.part)}</strong>}
      <ProblemBadge ids={[box.part.id]} />
      <Outlet connectable={isConnectable && box.kind !== "outputPorts"} />
    </div>
  );
}

function Note({ data: { label }, selected }: NodeProps<LabelNode>) {
  const editable = useMay("editor");
  return (
    <>
      <NodeResizer isVisible={selected && editable} minWidth={60} minHeight={28} color="var(--accent)" />
      <div className="label">{label.text}</div>
    </>
  );
}

const port = memo(Port);
export const nodeTypes = {
  processors: memo(Processor),
  groups: memo(Group),
  inputPorts: port,
  outputPorts: port,
  funnels: port,
  note: memo(Note),
};
