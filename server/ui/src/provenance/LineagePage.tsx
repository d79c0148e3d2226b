import "@xyflow/react/dist/style.css";
import "../canvas/canvas.css";
import "./provenance.css";
import { Background, Panel, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { RefreshCw } from "lucide-react";
import { useCallback, useEffect, useMemo, useState } from "react";
import { answer, api } from "../api/client";
import type { Event, Fold, Lineage } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { ViewTools } from "../canvas/ViewTools";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { useTheme } from "../shell/theme";
import { EventPanel } from "./EventPanel";
import { layOut } from "./graph";
import { LineageActions, nodeTypes } from "./nodes";

const fitting = { maxZoom: 1, padding: 0.08 };
/** The most that the server allows. */
const mostFlowFiles = 500;

/** Give it a key for each FlowFile and event. */
export function LineagePage({ tenant, uuid, event }: { tenant: string; uuid: string; event?: string }) {
  const [expanded, setExpanded] = useState<Record<string, string>>({});
  const [chosen, select] = useState<Pick<Event, "uuid" | "id"> | undefined>(event ? { uuid, id: event } : undefined);
  // The last graph stays while a larger one is loaded.
  const [lineage, setLineage] = useState<Lineage>();
  const { error, reload } = useQuery(
    useCallback(async () => {
      const expand = Object.values(expanded).join(",");
      const query = expand ? { expand, max: mostFlowFiles } : {};
      setLineage(
        await answer(api.GET("/api/v1/tenants/{tenant}/provenance/{uuid}/lineage", { params: { path: { tenant, uuid }, query } })),
      );
    }, [tenant, uuid, expanded]),
  );
  const selected = chosen ?? lineage?.flowFiles[0]?.events.at(-1);
  const actions = useMemo(
    () => ({ selected, select, expand: (fold: Fold) => setExpanded((others) => ({ ...others, [fold.uuid + fold.side]: fold.expand })) }),
    [selected],
  );
  if (!lineage) {
    return (
      <main className="page stack">
        <Failure error={error} />
      </main>
    );
  }
  return (
    <main className="workbench lineage">
      <LineageActions value={actions}>
        <ReactFlowProvider>
          <Graph lineage={lineage} error={error} reload={reload} />
        </ReactFlowProvider>
      </LineageActions>
      {selected && (
        <EventPanel
          key={selected.uuid + selected.id}
          path={{ tenant, uuid: selected.uuid, event: selected.id }}
          isSubject={selected.uuid === lineage.flowFiles[0]?.uuid}
          onReplay={reload}
        />
      )}
    </main>
  );
}

function Graph({ lineage, error, reload }: { lineage: Lineage; error: unknown; reload: () => void }) {
  const { nodes, edges } = useMemo(() => layOut(lineage), [lineage]);
  const view = useReactFlow();
  useEffect(() => void view.fitView(fitting), [view, nodes.length]);
  return (
    <ReactFlow
      aria-label="Lineage"
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      zoomOnDoubleClick={false}
      minZoom={0.05}
      fitView
      fitViewOptions={fitting}
      colorMode={useTheme()}
      attributionPosition="top-right"
    >
      <Background gap={24} />
      <Panel position="top-left" className="stack tight">
        <h1>Lineage</h1>
        {lineage.truncated && <p className="note warn">There are more relatives than fit. Trace one of these to go on from there.</p>}
        <Failure error={error} />
      </Panel>
      <ViewTools fit={() => void view.fitView(fitting)}>
        <Button tone="quiet" icon={RefreshCw} title="Look for new events" onClick={reload} />
      </ViewTools>
    </ReactFlow>
  );
}
