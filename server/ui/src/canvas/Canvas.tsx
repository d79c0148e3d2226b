import "@xyflow/react/dist/style.css";
import "./canvas.css";
import {
  Background,
  MiniMap,
  type OnConnectEnd,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  useStore,
  type XYPosition,
} from "@xyflow/react";
import { ChevronRight, Network } from "lucide-react";
import { type DragEvent, Fragment, useRef } from "react";
import type { DraftGroup } from "../api/schema";
import { arrange } from "../draft/layout";
import { nameOf, trailTo } from "../draft/model";
import { selectedParts } from "../draft/selection";
import { editGroup, select, useDraft } from "../draft/store";
import { flowHref } from "../flows/places";
import { Inspector } from "../inspector/Inspector";
import { Button } from "../kit/Button";
import { browseQueue, QueueBrowser } from "../queue/QueueBrowser";
import { useMay } from "../session/session";
import { useTheme } from "../shell/theme";
import { add, type Addition, additionType } from "./add";
import { beginConnection, useConnecting } from "./connect";
import { ConnectDialog } from "./ConnectDialog";
import { edgeTypes } from "./edges";
import { nodeTypes } from "./nodes";
import { Palette } from "./Palette";
import { useShortcuts } from "./shortcuts";
import { useGraph } from "./useGraph";
import { ViewTools } from "./ViewTools";

const fitting = { maxZoom: 1, padding: { x: "8%", y: "70px" } } as const;
const grid: [number, number] = [4, 4];
const selectingKeys = ["Shift", "Meta", "Control"];
/** A smaller flow fits the window. */
const nodesForMiniMap = 15;
const legibleZoom = 0.45;

export function Canvas({ groupId }: { groupId: string }) {
  const flow = useDraft((state) => state.flow);
  const found = trailTo(flow, groupId);
  const trail = found.length > 0 ? found : [flow];
  const group = trail.at(-1) ?? flow;
  return (
    <ReactFlowProvider key={group.id}>
      <Workbench group={group} trail={trail} />
    </ReactFlowProvider>
  );
}

function Workbench({ group, trail }: { group: DraftGroup; trail: DraftGroup[] }) {
  const editable = useMay("editor");
  const view = useReactFlow();
  const { nodes, edges, onChange } = useGraph(group);
  const far = useStore(({ transform: [, , zoom] }) => zoom < legibleZoom);
  const connecting = useConnecting((state) => state.ends);
  const surface = useRef<HTMLDivElement>(null);
  const pointer = useRef<XYPosition>(undefined);
  // An empty group must not jump to the first thing that is dropped on it.
  const fitsAtFirst = useRef(nodes.length > 0).current;

  const middle = () => {
    const { x, y, width, height } = surface.current?.getBoundingClientRect() ?? new DOMRect();
    return view.screenToFlowPosition({ x: x + width / 2, y: y + height / 2 });
  };
  const fit = () => void view.fitView({ ...fitting, duration: 200 });
  const enter = (id: string) => {
    select([]);
    location.hash = flowHref("canvas", id);
  };
  const open = (keys: string[]) => {
    const { boxes, connections } = selectedParts(group, keys);
    if (boxes[0]?.kind === "groups") enter(boxes[0].part.id);
    else if (connections[0] && editable) browseQueue(group, connections[0]);
  };
  useShortcuts({
    group,
    editable,
    fit,
    place: () => (pointer.current ? view.screenToFlowPosition(pointer.current) : middle()),
    openSelection: () => open(useDraft.getState().selection),
    leaveGroup: () => enter(trail.at(-2)?.id ?? ""),
  });

  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer.types.includes(additionType)) return;
    event.preventDefault();
    if (event.type !== "drop") return;
    add(
      group.id,
      JSON.parse(event.dataTransfer.getData(additionType)) as Addition,
      view.screenToFlowPosition({ x: event.clientX, y: event.clientY }),
    );
  };
  const onConnectEnd: OnConnectEnd = (event, { fromNode }) => {
    const at = "changedTouches" in event ? event.changedTouches[0] : event;
    const under = at && document.elementFromPoint(at.clientX, at.clientY)?.closest<HTMLElement>(".react-flow__node")?.dataset.id;
    const [from, to] = [fromNode?.id, under].map((key) => selectedParts(group, [key ?? ""]).boxes[0]);
    if (from && to) beginConnection(group.id, from, to);
  };
  const layOut = () => {
    editGroup(group.id, (edited) => arrange(edited));
    fit();
  };

  return (
    <div className="workbench">
      {editable && <Palette onAdd={(addition) => add(group.id, addition, middle(), true)} />}
      <ReactFlow
        ref={surface}
        aria-label="Canvas"
        className={far ? "far" : undefined}
        nodes={nodes}
        edges={edges}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        onNodesChange={onChange}
        onEdgesChange={onChange}
        onConnectEnd={onConnectEnd}
        onNodeDoubleClick={(_, node) => open([node.id])}
        onEdgeDoubleClick={(_, edge) => open([edge.id])}
        onDragOver={onDrag}
        onDrop={onDrag}
        // Clicking a box leaves the caret in the last field, which would go on getting the clipboard's events.
        onPointerDownCapture={() => getSelection()?.removeAllRanges()}
        onPointerMove={({ clientX, clientY }) => (pointer.current = { x: clientX, y: clientY })}
        onPointerLeave={() => (pointer.current = undefined)}
        nodesDraggable={editable}
        nodesConnectable={editable}
        connectOnClick={false}
        deleteKeyCode={null}
        multiSelectionKeyCode={selectingKeys}
        elevateNodesOnSelect={false}
        zoomOnDoubleClick={false}
        snapToGrid
        snapGrid={grid}
        minZoom={0.05}
        fitView={fitsAtFirst}
        fitViewOptions={fitting}
        colorMode={useTheme()}
        attributionPosition="top-right"
      >
        <Background gap={24} />
        {nodes.length > nodesForMiniMap && <MiniMap pannable zoomable />}
        <Breadcrumbs trail={trail} />
        <ViewTools fit={fit} fitKey="F">
          {editable && <Button tone="quiet" icon={Network} title="Lay out automatically" onClick={layOut} />}
        </ViewTools>
        {nodes.length === 0 && editable && <p className="empty hint">Drag a processor here from the palette.</p>}
      </ReactFlow>
      <Inspector group={group} />
      {connecting && <ConnectDialog groupId={group.id} {...connecting} />}
      <QueueBrowser />
    </div>
  );
}

function Breadcrumbs({ trail }: { trail: DraftGroup[] }) {
  const flowName = useDraft((state) => state.path.flow);
  if (trail.length === 1) return null;
  return (
    <Panel position="top-left" className="card row breadcrumbs" role="navigation" aria-label="Groups">
      {trail.map((group, depth) => (
        <Fragment key={group.id}>
          {depth > 0 && <ChevronRight size={14} />}
          <a className="clip" href={flowHref("canvas", group.id)} aria-current={depth === trail.length - 1 ? "page" : undefined}>
            {depth === 0 ? flowName : nameOf(group)}
          </a>
        </Fragment>
      ))}
    </Panel>
  );
}
