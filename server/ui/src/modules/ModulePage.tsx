import { ArrowLeftRight, Download, FlaskConical, History, Trash2 } from "lucide-react";
import { useCallback, useState } from "react";
import { answer, api } from "../api/client";
import type { ModuleInfo } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { download, DropPage, FileButton } from "../kit/files";
import { moment, plural, size } from "../kit/format";
import { attempt, confirm, notify } from "../kit/notices";
import { Table } from "../kit/Table";
import { useMay } from "../session/session";
import { go, href } from "../shell/place";
import { Component, FlowLinks, shortDigest } from "./parts";
import { RehearsalDialog } from "./RehearsalDialog";
import { UploadDialog } from "./UploadDialog";

const modulePath = "/api/v1/tenants/{tenant}/modules/{module}";

/** A module's versions, and what the one in the address asks for. */
export function ModulePage({ tenant, name, version }: { tenant: string; name: string; version: string }) {
  const editable = useMay("editor");
  const module = useQuery(
    useCallback(async () => {
      const read = (reference: string) => answer(api.GET(modulePath, { params: { path: { tenant, module: reference } } }));
      const current = await read(name);
      return { current, shown: version ? await read(`${name}@${version}`) : current };
    }, [tenant, name, version]),
  );
  const [file, setFile] = useState<File>();
  return (
    <DropPage hint="Drop a .wasm file to upload a new version" onFile={editable ? setFile : undefined}>
      <div className="row">
        <h1 className="spacer clip">{name}</h1>
        {editable && (
          <FileButton accept=".wasm" onFile={setFile}>
            Upload a version
          </FileButton>
        )}
      </div>
      <Failure error={module.error} />
      {module.data && <Versions tenant={tenant} {...module.data} onChange={module.reload} />}
      {module.data?.shown.components.map((descriptor) => (
        <Component key={descriptor.type} descriptor={descriptor} />
      ))}
      {file && <UploadDialog tenant={tenant} file={file} module={name} onClose={() => setFile(undefined)} />}
    </DropPage>
  );
}

function Versions({ tenant, current, shown, onChange }: { tenant: string; current: ModuleInfo; shown: ModuleInfo; onChange: () => void }) {
  const editable = useMay("editor");
  const [rehearsing, setRehearsing] = useState(false);
  const { name, versions, following } = current;
  const isCurrent = shown.digest === current.digest;
  const path = { tenant, module: `${name}@${shown.digest}` };
  const gained = shown.needs.filter((need) => !current.needs.includes(need));

  const replace = async (verb: "swap" | "rollback", title: string) => {
    const body = `It takes effect at once in ${plural(following.length, "flow")}. Queues and state stay.`;
    if (!(await confirm({ title, body, label: verb === "swap" ? "Swap" : "Roll back" }))) return;
    const params = { path: verb === "swap" ? path : { tenant, module: name }, query: { from: current.digest } };
    const { digest } = await answer(api.POST(`${modulePath}/${verb}`, { params }));
    notify(`Version ${shortDigest(digest)} is running.`);
    setRehearsing(false);
    go(tenant, "modules", name, shortDigest(digest));
    onChange();
  };
  const swap = () => attempt(() => replace("swap", `Swap in ${shortDigest(shown.digest)}?`));
  const remove = async () => {
    const title = isCurrent ? `Delete ${name} with all its versions?` : `Delete version ${shortDigest(shown.digest)}?`;
    if (!(await confirm({ title, body: "That cannot be undone.", label: "Delete", danger: true }))) return;
    await answer(api.DELETE(modulePath, { params: { path: isCurrent ? { tenant, module: name } : path } }));
    go(tenant, "modules", ...(isCurrent ? [] : [name]));
  };
  const save = async () => download(await answer(api.GET(`${modulePath}/wasm`, { params: { path }, parseAs: "blob" })), `${name}.wasm`);
  return (
    <>
      <div className="row">
        <span className="muted">Used by</span> <FlowLinks tenant={tenant} flows={current.usedBy} />
      </div>
      <Table
        label="Versions"
        rows={versions}
        keyOf={({ digest }) => digest}
        empty=""
        isSelected={({ digest }) => digest === shown.digest}
        onSelect={({ digest }) => go(tenant, "modules", name, shortDigest(digest))}
        columns={[
          {
            title: "Version",
            cell: ({ digest, staged, signature }) => (
              <span className="row">
                <a className="mono" href={href(tenant, "modules", name, shortDigest(digest))}>
                  {shortDigest(digest)}
                </a>
                {digest === current.digest && <span className="chip good">current</span>}
                {staged && <span className="chip accent">staged</span>}
                {signature && <span className="chip plain">signed</span>}
              </span>
            ),
          },
          { title: "Size", number: true, cell: (version) => size(version.size) },
          { title: "Uploaded", number: true, cell: ({ uploaded }) => moment(uploaded) },
        ]}
      />
      <div className="row">
        <h2 className="spacer">Version {shortDigest(shown.digest)}</h2>
        {editable && !isCurrent && following.length > 0 && (
          <Button tone="primary" icon={FlaskConical} onClick={() => setRehearsing(true)}>
            Rehearse
          </Button>
        )}
        {editable && !isCurrent && (
          <Button icon={ArrowLeftRight} onClick={swap}>
            Swap in
          </Button>
        )}
        {editable && isCurrent && versions.filter(({ staged }) => !staged).length > 1 && (
          <Button icon={History} onClick={() => attempt(() => replace("rollback", "Return to the version before?"))}>
            Roll back
          </Button>
        )}
        {editable && <Button tone="quiet" icon={Download} title="Download" onClick={() => attempt(save)} />}
        {editable && <Button tone="quiet" icon={Trash2} title="Delete" onClick={() => attempt(remove)} />}
      </div>
      {gained.length > 0 && (
        <p className="note warn">Unlike the current version, it asks for {gained.join(" and ")}. It gets only what each flow grants it.</p>
      )}
      {rehearsing && <RehearsalDialog path={path} onSwap={swap} onClose={() => setRehearsing(false)} />}
    </>
  );
}
