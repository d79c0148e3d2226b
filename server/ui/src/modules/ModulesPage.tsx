import { useCallback, useState } from "react";
import { answer, api } from "../api/client";
import { useQuery } from "../api/useQuery";
import { Failure } from "../kit/Failure";
import { DropPage, FileButton } from "../kit/files";
import { moment, size } from "../kit/format";
import { Table } from "../kit/Table";
import { useMay } from "../session/session";
import { href } from "../shell/place";
import { FlowLinks, Needs } from "./parts";
import { UploadDialog } from "./UploadDialog";

export function ModulesPage({ tenant }: { tenant: string }) {
  const editable = useMay("editor");
  const modules = useQuery(
    useCallback(() => answer(api.GET("/api/v1/tenants/{tenant}/modules", { params: { path: { tenant } } })), [tenant]),
  );
  const [file, setFile] = useState<File>();
  return (
    <DropPage hint="Drop a .wasm file to upload it" onFile={editable ? setFile : undefined}>
      <div className="row">
        <h1 className="spacer">Modules</h1>
        {editable && (
          <FileButton accept=".wasm" onFile={setFile}>
            Upload
          </FileButton>
        )}
      </div>
      <Failure error={modules.error} />
      <Table
        label="Modules"
        rows={modules.data}
        keyOf={({ name }) => name}
        empty="There are no modules yet. Their processors and services join the built-in ones in the palette."
        columns={[
          {
            title: "Name",
            cell: ({ name, versions }) => (
              <>
                <a href={href(tenant, "modules", name)}>
                  <strong>{name}</strong>
                </a>{" "}
                {versions.some(({ staged }) => staged) && <span className="chip accent">staged version</span>}
              </>
            ),
          },
          { title: "Components", cell: ({ components }) => components.map(({ type }) => type).join(", ") },
          { title: "Asks for", cell: ({ needs }) => <Needs needs={needs} /> },
          { title: "Used by", cell: ({ usedBy }) => <FlowLinks tenant={tenant} flows={usedBy} /> },
          { title: "Size", number: true, cell: (module) => size(module.size) },
          { title: "Uploaded", number: true, cell: ({ uploaded }) => moment(uploaded) },
        ]}
      />
      {editable && (
        <p className="muted">
          Drop a <code>.wasm</code> file on this page to upload it. <code>weir new</code> starts one in Go, Rust, C or JavaScript.
        </p>
      )}
      {file && <UploadDialog tenant={tenant} file={file} onClose={() => setFile(undefined)} />}
    </DropPage>
  );
}
