import { useState } from "react";
import type { DraftComponent } from "../api/schema";
import { type Box, nameOf } from "../draft/model";
import { RelationshipPicker, useRelationships } from "../inspector/relationships";
import { Dialog } from "../kit/Dialog";
import { SelectField } from "../kit/Field";
import { connect, useConnecting } from "./connect";

const choicesOf = (ports: DraftComponent[] = []) => ports.map((port): [string, string] => [port.id, nameOf(port)]);

export function ConnectDialog({ groupId, from, to }: { groupId: string; from: Box; to: Box }) {
  const outlets = from.kind === "groups" ? choicesOf(from.part.outputPorts) : undefined;
  const inlets = to.kind === "groups" ? choicesOf(to.part.inputPorts) : undefined;
  const [source = from.part.id, setSource] = useState(outlets?.[0]?.[0]);
  const [target = to.part.id, setTarget] = useState(inlets?.[0]?.[0]);
  const processor = from.kind === "processors" ? from.part : undefined;
  const offered = useRelationships(processor);
  const [picked, setPicked] = useState<string[]>();
  const relationships = processor && (picked ?? (offered.length === 1 ? offered.map(({ name }) => name) : []));

  const close = () => useConnecting.setState({ ends: undefined });
  const run = () => {
    connect(groupId, { from: source, to: target, relationships });
    close();
  };
  return (
    <Dialog
      title={`Connect ${nameOf(from.part)} to ${nameOf(to.part)}`}
      onClose={close}
      action={{ label: "Connect", run, disabled: relationships?.length === 0 }}
    >
      {processor && <RelationshipPicker processor={processor} chosen={relationships} onChange={setPicked} />}
      {outlets && <SelectField label="From the output port" choices={outlets} value={source} onChange={setSource} />}
      {inlets && <SelectField label="To the input port" choices={inlets} value={target} onChange={setTarget} />}
    </Dialog>
  );
}
