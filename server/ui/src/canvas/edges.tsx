import { BaseEdge, EdgeLabelRenderer, type EdgeProps, type InternalNode, type Rect, useInternalNode } from "@xyflow/react";
import { Hourglass, ShieldAlert, TriangleAlert } from "lucide-react";
import { memo } from "react";
import { useFindings } from "../draft/store";
import { Meter } from "../kit/charts";
import { amount, classes, size } from "../kit/format";
import { Countdown } from "../live/State";
import { fullness, useLive } from "../live/store";
import type { ConnectionEdge } from "./graph";
import { loop, route } from "./route";

function rectOf(node: InternalNode): Rect {
  return { ...node.internals.positionAbsolute, width: node.width ?? 0, height: node.height ?? 0 };
}

function Queue({ source, target, data, markerEnd, selected }: EdgeProps<ConnectionEdge>) {
  const [from, to] = [useInternalNode(source), useInternalNode(target)];
  if (!from || !to || !data) return null;
  const { path, tag } = source === target ? loop(rectOf(from), data.lane) : route(rectOf(from), rectOf(to), data.lane);
  return (
    <>
      <BaseEdge path={path} markerEnd={markerEnd} />
      <EdgeLabelRenderer>
        <div
          className={classes("tag nopan", selected && "selected")}
          style={{ transform: `translate(-50%, -50%) translate(${tag.x}px, ${tag.y}px)` }}
        >
          <Tag id={data.connection.id} title={data.title} />
        </div>
      </EdgeLabelRenderer>
    </>
  );
}

const Tag = memo(function Tag({ id, title }: { id: string; title: string }) {
  const status = useLive((live) => live.connections.get(id));
  const problem = useFindings(id).find((finding) => !finding.warning);
  const holds = status && status.queued.count > 0;
  return (
    <>
      <div className="row" title={problem?.message ?? title}>
        {problem && <TriangleAlert size={12} color="var(--bad)" />}
        {title && <span className="clip">{title}</span>}
        {!holds && <span className="muted">{status ? 0 : "new"}</span>}
      </div>
      {holds && (
        <>
          <div className="row">
            <strong>{amount(status.queued.count)}</strong>
            <span className="muted">({size(status.queued.bytes)})</span>
          </div>
          <Meter share={fullness(status)} label="Back pressure" />
        </>
      )}
      {status?.penaltyEnds && (
        <span className="chip warn penalty" title="Penalized FlowFiles, and when the first is due">
          <Hourglass size={11} /> {amount(status.penalized)} · <Countdown until={status.penaltyEnds} />
        </span>
      )}
      {status && status.quarantined.count > 0 && (
        <span className="chip bad">
          <ShieldAlert size={11} /> {amount(status.quarantined.count)} quarantined
        </span>
      )}
    </>
  );
});

export const edgeTypes = { queue: memo(Queue) };
