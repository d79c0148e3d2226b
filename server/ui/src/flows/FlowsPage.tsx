import "./flows.css";
import { Plus, Trash2 } from "lucide-react";
import { useCallback, useState } from "react";
import { answer, api } from "../api/client";
import type { FlowInfo } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { forget } from "../draft/store";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { DropPage, FileButton } from "../kit/files";
import { moment, plural } from "../kit/format";
import { askingToForce, attempt, confirm } from "../kit/notices";
import { Table } from "../kit/Table";
import { useMay } from "../session/session";
import { href } from "../shell/place";
import { NewFlowDialog } from "./NewFlowDialog";

const refreshEvery = 5000;

export function FlowsPage({ tenant }: { tenant: string }) {
  const editable = useMay("editor");
  const flows = useQuery(
    useCallback(() => answer(api.GET("/api/v1/tenants/{tenant}/flows", { params: { path: { tenant } } })), [tenant]),
    refreshEvery,
  );
  const [creating, setCreating] = useState<{ file?: File }>();
  const onFile = (file: File) => setCreating({ file });
  const remove = async ({ name }: FlowInfo) => {
    if (!(await confirm({ title: `Delete ${name}?`, body: "Its revisions and its state go with it.", label: "Delete", danger: true })))
      return;
    const path = { tenant, flow: name };
    await askingToForce(async (force) => {
      await answer(api.DELETE("/api/v1/tenants/{tenant}/flows/{flow}", { params: { path, query: { force } } }));
      forget(path);
    });
    flows.reload();
  };
  return (
    <DropPage hint="Drop a NiFi or Weir flow to import it" onFile={editable ? onFile : undefined}>
      <div className="row">
        <h1 className="spacer">Flows</h1>
        {editable && <FileButton onFile={onFile}>Import</FileButton>}
        {editable && (
          <Button tone="primary" icon={Plus} onClick={() => setCreating({})}>
            New flow
          </Button>
        )}
      </div>
      <Failure error={flows.error} />
      <Table
        label="Flows"
        rows={flows.data}
        keyOf={({ name }) => name}
        empty="There are no flows yet."
        columns={[
          {
            title: "Name",
            cell: ({ name }) => (
              <a href={href(tenant, "flows", name)}>
                <strong>{name}</strong>
              </a>
            ),
          },
          { title: "State", cell: (flow) => <FlowState flow={flow} /> },
          { title: "Saved", cell: ({ saved, author }) => `${moment(saved)}${author ? ` by ${author}` : ""}` },
          { title: "Revision", number: true, cell: ({ revision }) => revision },
          editable && {
            title: "",
            number: true,
            cell: (flow) => <Button tone="quiet" icon={Trash2} title={`Delete ${flow.name}`} onClick={() => attempt(() => remove(flow))} />,
          },
        ]}
      />
      {editable && (
        <p className="muted">Drop a NiFi template, flow definition, registry snapshot or MiNiFi file on this page to import it.</p>
      )}
      {creating && <NewFlowDialog tenant={tenant} file={creating.file} onClose={() => setCreating(undefined)} />}
    </DropPage>
  );
}

function FlowState({ flow }: { flow: FlowInfo }) {
  const problems = flow.problems?.filter(({ warning }) => !warning).length ?? 0;
  return (
    <>
      <span className={flow.running ? "chip good" : "chip plain"}>{flow.running ? "Running" : "Stopped"}</span>{" "}
      {problems > 0 && <span className="chip bad">{plural(problems, "problem")}</span>}
    </>
  );
}
