import { Panel, useReactFlow } from "@xyflow/react";
import { Maximize, ZoomIn, ZoomOut } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../kit/Button";

/** The buttons in a graph's corner: those that zoom, and then its own. */
export function ViewTools({ fit, fitKey, children }: { fit: () => void; fitKey?: string; children: ReactNode }) {
  const view = useReactFlow();
  return (
    <Panel position="bottom-left" className="card row tools">
      <Button tone="quiet" icon={ZoomIn} title="Zoom in" onClick={() => void view.zoomIn()} />
      <Button tone="quiet" icon={ZoomOut} title="Zoom out" onClick={() => void view.zoomOut()} />
      <Button tone="quiet" icon={Maximize} title={`Show everything${fitKey ? ` (${fitKey})` : ""}`} onClick={fit} />
      {children}
    </Panel>
  );
}
