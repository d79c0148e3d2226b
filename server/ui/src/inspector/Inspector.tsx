import "./inspector.css";
import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { DraftGroup } from "../api/schema";
import { removeSelection } from "../canvas/shortcuts";
import { selectedParts } from "../draft/selection";
import { editGroup, selectedIds, useDraft } from "../draft/store";
import { Button } from "../kit/Button";
import { TextField } from "../kit/Field";
import { plural } from "../kit/format";
import { Controls } from "../live/Controls";
import { useMay } from "../session/session";
import { ConnectionPanel } from "./ConnectionPanel";
import { GroupPanel } from "./GroupPanel";
import { Overview } from "./Overview";
import { Editable, Heading } from "./parts";
import { PortPanel } from "./PortPanel";
import { ProcessorPanel } from "./ProcessorPanel";

/** Shows and edits what is selected, or else the group that is open. */
export function Inspector({ group }: { group: DraftGroup }) {
  const selection = useDraft((state) => state.selection);
  const editable = useMay("editor");
  const { boxes, connections, labels } = selectedParts(group, selection);
  const count = boxes.length + connections.length + labels.length;
  const [[box], [connection], [label]] = [boxes, connections, labels];
  const remove = editable && <Button tone="quiet" icon={Trash2} title="Delete" onClick={() => removeSelection(group.id)} />;

  let panel: ReactNode;
  if (count > 1) {
    panel = (
      <Heading title={`${plural(count, "part")} selected`} tools={remove}>
        {boxes.length > 0 && <Controls targets={selectedIds} />}
      </Heading>
    );
  } else if (box?.kind === "processors") {
    panel = <ProcessorPanel group={group} processor={box.part} tools={remove} />;
  } else if (box?.kind === "groups") {
    panel = <GroupPanel parent={group} group={box.part} tools={remove} />;
  } else if (box) {
    panel = <PortPanel group={group} box={box} tools={remove} />;
  } else if (connection) {
    panel = <ConnectionPanel key={connection.id} group={group} connection={connection} tools={remove} />;
  } else if (label) {
    const write = (text = "") =>
      editGroup(group.id, (edited) => selectedParts(edited, selection).labels.forEach((own) => (own.text = text)), selection[0]);
    panel = (
      <>
        <Heading title="Label" tools={remove} />
        <Editable>
          <TextField label="Text" lines value={label.text} onChange={write} />
        </Editable>
      </>
    );
  } else {
    panel = <Overview group={group} />;
  }
  return (
    <aside className="inspector nokey" aria-label="Inspector">
      {panel}
    </aside>
  );
}
