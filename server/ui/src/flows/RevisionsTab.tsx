import { Download, History } from "lucide-react";
import { useCallback, useState } from "react";
import { answer, api, isRefusal } from "../api/client";
import { useQuery } from "../api/useQuery";
import { isChanged, open, useDraft } from "../draft/store";
import { Button } from "../kit/Button";
import { Diff } from "../kit/Diff";
import { Failure } from "../kit/Failure";
import { download } from "../kit/files";
import { moment } from "../kit/format";
import { askingToForce, attempt, confirm, notify } from "../kit/notices";
import { Table } from "../kit/Table";
import { Tabs } from "../kit/Tabs";
import { useMay } from "../session/session";

const revisionPath = "/api/v1/tenants/{tenant}/flows/{flow}/revisions/{revision}";
const tabs = ["Changes", "File"] as const;

export function RevisionsTab() {
  const path = useDraft((state) => state.path);
  const current = useDraft((state) => state.revision);
  const list = useQuery(
    useCallback(
      async () => (current ? answer(api.GET("/api/v1/tenants/{tenant}/flows/{flow}/revisions", { params: { path } })) : undefined),
      [path, current],
    ),
  );
  const [chosen = current, setChosen] = useState<number>();
  return (
    <div className="page stack">
      <h1>Revisions</h1>
      <Failure error={list.error} />
      <div className="revisions">
        <Table
          label="Revisions"
          rows={list.data}
          keyOf={({ revision }) => revision}
          empty=""
          isSelected={({ revision }) => revision === chosen}
          onSelect={({ revision }) => setChosen(revision)}
          columns={[
            {
              title: "Newest first",
              cell: ({ revision, saved, author }) => (
                <>
                  <button type="button" className="link">
                    Revision {revision}
                  </button>{" "}
                  {revision === current && <span className="chip good">current</span>}
                  <p className="muted">
                    {moment(saved)} {author && `by ${author}`}
                  </p>
                </>
              ),
            },
          ]}
        />
        <Revision number={chosen} onRolledBack={() => setChosen(undefined)} />
      </div>
    </div>
  );
}

function Revision({ number, onRolledBack }: { number: number; onRolledBack: () => void }) {
  const path = useDraft((state) => state.path);
  const current = useDraft((state) => state.revision);
  const editable = useMay("editor");
  const [tab, setTab] = useState<(typeof tabs)[number]>("Changes");
  const file = useQuery(
    useCallback(
      () =>
        answer(api.GET(revisionPath, { params: { path: { ...path, revision: String(number) } }, headers: { Accept: "application/json" } })),
      [path, number],
    ),
  );
  const diff = useQuery(
    useCallback(
      () => answer(api.GET("/api/v1/tenants/{tenant}/flows/{flow}/diff", { params: { path, query: { to: number } }, parseAs: "text" })),
      [path, number],
    ),
  );
  const source = typeof file.data === "object" && typeof file.data.source === "string" ? file.data.source : undefined;

  const rollBack = async () => {
    const loss = isChanged(useDraft.getState()) ? " Your changes that are not applied are lost." : "";
    if (
      !(await confirm({
        title: `Roll back to revision ${number}?`,
        body: `It is saved again as the newest, and takes effect at once.${loss}`,
        label: "Roll back",
      }))
    )
      return;
    const request = (allowInvalid: boolean) =>
      askingToForce((force) => {
        const params = {
          path: { ...path, revision: String(number) },
          query: { force, allowInvalid },
          header: { "If-Match": `"${current}"` },
        };
        return answer(api.POST(`${revisionPath}/rollback`, { params }));
      });
    const saved = await request(false).catch(async (error: unknown) => {
      if (!isRefusal(error, 422)) throw error;
      return (
        (await confirm({ title: "Roll back with problems?", body: <Failure error={error} />, label: "Roll back anyway" })) && request(true)
      );
    });
    if (!saved) return;
    await open(path, true);
    onRolledBack();
    notify(`Revision ${number} is now revision ${saved.revision}.`);
  };
  return (
    <div className="stack tight">
      <div className="row">
        <Tabs tabs={tabs} current={tab} onChange={setTab} />
        <span className="spacer" />
        <Button icon={Download} disabled={source === undefined} onClick={() => download(source ?? "", `${path.flow}.yaml`)}>
          Download
        </Button>
        {editable && number !== current && (
          <Button icon={History} onClick={() => attempt(rollBack)}>
            Roll back
          </Button>
        )}
      </div>
      <Failure error={tab === "File" ? file.error : diff.error} />
      {tab === "File" ? <pre className="card">{source}</pre> : diff.data !== undefined && <Diff text={diff.data} />}
    </div>
  );
}
