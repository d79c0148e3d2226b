import { Handle, type NodeProps, Position } from "@xyflow/react";
import { UnfoldHorizontal } from "lucide-react";
import { createContext, Fragment, use } from "react";
import type { Event, Fold } from "../api/schema";
import { Button } from "../kit/Button";
import { classes, plural } from "../kit/format";
import type { FileNode, FoldNode } from "./graph";
import { componentOf, EventType, short } from "./parts";

interface Actions {
  selected?: Pick<Event, "uuid" | "id">;
  select: (event: Event) => void;
  expand: (fold: Fold) => void;
}

export const LineageActions = createContext<Actions | undefined>(undefined);

function Ends() {
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

function FileCard({ data: { file, isSubject } }: NodeProps<FileNode>) {
  const actions = use(LineageActions);
  const left = file.eventCount - file.events.length;
  return (
    <section className={classes("relative", isSubject && "subject")} aria-label={`FlowFile ${file.uuid}`}>
      <header className="row">
        <strong className="clip spacer" title={file.filename}>
          {file.filename}
        </strong>
        <span className="mono muted">{short(file.uuid)}</span>
      </header>
      {file.events.map((event, index) => (
        <Fragment key={event.id}>
          {left > 0 && index === file.events.length / 2 && <p className="muted">{plural(left, "more event")}</p>}
          <button
            type="button"
            className="row nopan"
            aria-pressed={actions?.selected?.uuid === event.uuid && actions.selected.id === event.id}
            onClick={() => actions?.select(event)}
          >
            <EventType type={event.type} />
            <span className="clip">{componentOf(event)}</span>
          </button>
        </Fragment>
      ))}
      {file.events.length === 0 && <p className="muted">Its events are no longer kept.</p>}
      <Ends />
    </section>
  );
}

function FoldButton({ data: { fold } }: NodeProps<FoldNode>) {
  const actions = use(LineageActions);
  const noun = fold.count > 1 ? fold.side : { parents: "parent", children: "child" }[fold.side];
  return (
    <>
      <Button className="fold nopan" icon={UnfoldHorizontal} onClick={() => actions?.expand(fold)}>
        {fold.count.toLocaleString("en")} more {noun}
      </Button>
      <Ends />
    </>
  );
}

export const nodeTypes = { file: FileCard, fold: FoldButton };
