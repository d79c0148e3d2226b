import { Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { answer, api, raw } from "../api/client";
import type { DraftGroup } from "../api/schema";
import { kinds } from "../canvas/kinds";
import { type Box, nameOf } from "../draft/model";
import { editor, selectedIds, useDraft, useFindings } from "../draft/store";
import { Button } from "../kit/Button";
import { TextField } from "../kit/Field";
import { FileButton } from "../kit/files";
import { attempt, notify } from "../kit/notices";
import { Controls } from "../live/Controls";
import { State } from "../live/State";
import { useLive } from "../live/store";
import { Activity } from "./Activity";
import { Enabled } from "./ComponentSettings";
import { binder, ConnectTo, Editable, Findings, Heading } from "./parts";

/** For ports and funnels. */
export function PortPanel({ group, box, tools }: { group: DraftGroup; box: Exclude<Box, { kind: "groups" }>; tools: ReactNode }) {
  const { kind, part } = box;
  const findings = useFindings(part.id);
  const status = useLive((live) => live.nodes.get(part.id)?.status);
  const edit = editor(group.id, part.id, (edited) => edited[kind]);
  const bind = binder(part, edit, findings);
  const isEndpoint = group.id === "" && kind !== "funnels";
  return (
    <>
      <Heading
        title={nameOf(part)}
        subtitle={`${kinds[kind].title}${isEndpoint ? ", served over HTTP" : ""}`}
        tools={
          <>
            <State status={status} />
            {tools}
          </>
        }
      >
        {kind !== "funnels" && <Controls targets={selectedIds} />}
        <Findings findings={findings.filter(({ key }) => key !== "name")} />
      </Heading>
      <Editable>
        {isEndpoint && kind === "inputPorts" && status && <Sender port={status.path} />}
        <TextField label="Name" {...bind("name")} />
        {kind !== "funnels" && <Enabled component={part} edit={edit} />}
        <ConnectTo group={group} from={box} />
        <TextField label="Comments" lines {...bind("comments")} />
      </Editable>
      {status && <Activity id={part.id} />}
    </>
  );
}

function Sender({ port }: { port: string }) {
  const [content, setContent] = useState<string>();
  const send = (body: Blob | string, query: Record<string, string>) =>
    attempt(async () => {
      const params = { path: { ...useDraft.getState().path, port } };
      const type = typeof body === "string" ? "text/plain" : body.type || "application/octet-stream";
      const querySerializer = () => new URLSearchParams(query).toString();
      await answer(api.POST("/api/v1/tenants/{tenant}/flows/{flow}/ports/{port}", { params, querySerializer, ...raw(body, type) }));
      notify(`Sent a FlowFile to ${port}.`);
    });
  return (
    <div className="stack tight">
      <TextField label="Content to send" lines value={content} onChange={setContent} />
      <div className="row">
        <Button icon={Send} onClick={() => send(content ?? "", {})}>
          Send
        </Button>
        <FileButton onFile={(file) => send(file, { filename: file.name })}>Send a file</FileButton>
      </div>
    </div>
  );
}
