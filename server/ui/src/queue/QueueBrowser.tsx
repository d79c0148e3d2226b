import "./queue.css";
import { RefreshCw } from "lucide-react";
import { useCallback, useState } from "react";
import { create } from "zustand";
import { answer, api } from "../api/client";
import type { DraftConnection, DraftGroup, FlowFile } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { connectionName } from "../draft/model";
import { useDraft } from "../draft/store";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Failure } from "../kit/Failure";
import { moment, plural, size } from "../kit/format";
import { attempt, confirm, notify } from "../kit/notices";
import { type Column, Table } from "../kit/Table";
import { Tabs } from "../kit/Tabs";
import { Countdown } from "../live/State";
import { useLive } from "../live/store";
import { FlowFileDetails } from "./FlowFileDetails";

const useBrowsed = create<{ queue?: { connection: string; title: string } }>(() => ({}));

export function browseQueue(group: DraftGroup, connection: DraftConnection): void {
  if (useLive.getState().connections.has(connection.id)) {
    useBrowsed.setState({ queue: { connection: connection.id, title: connectionName(group, connection) } });
  }
}

function closeQueue(): void {
  useBrowsed.setState({ queue: undefined });
}

addEventListener("hashchange", closeQueue);

const tabs = ["Queue", "Quarantine"] as const;

export function QueueBrowser() {
  const queue = useBrowsed((state) => state.queue);
  return (
    queue && (
      <Dialog title={queue.title} size="large" onClose={closeQueue}>
        <Places connection={queue.connection} />
      </Dialog>
    )
  );
}

function Places({ connection }: { connection: string }) {
  const status = useLive((live) => live.connections.get(connection));
  const [tab, setTab] = useState<(typeof tabs)[number]>(status?.quarantined.count && !status.queued.count ? "Quarantine" : "Queue");
  const total = (tab === "Queue" ? status?.queued : status?.quarantined)?.count ?? 0;
  return (
    <>
      <Tabs tabs={tabs} current={tab} onChange={setTab} />
      <Listing key={tab} connection={connection} place={tab === "Queue" ? "queue" : "quarantine"} total={total} />
    </>
  );
}

const columns: Column<FlowFile>[] = [
  {
    title: "Filename",
    cell: ({ attributes, uuid, penaltyExpiresAt }) => (
      <>
        <button type="button" className="link">
          {attributes.filename || uuid}
        </button>{" "}
        {penaltyExpiresAt && (
          <span className="chip warn">
            Penalized <Countdown until={penaltyExpiresAt} />
          </span>
        )}
      </>
    ),
  },
  { title: "Size", number: true, cell: (file) => size(file.size) },
  { title: "Queued", number: true, cell: ({ lastQueueDate }) => moment(lastQueueDate) },
];

function Listing({ connection, place, total }: { connection: string; place: "queue" | "quarantine"; total: number }) {
  const flow = useDraft((state) => state.path);
  const route = `/api/v1/tenants/{tenant}/flows/{flow}/connections/{connection}/${place}` as const;
  const [pages, setPages] = useState<string[]>([]);
  const [uuid, setUuid] = useState<string>();
  const after = pages.at(-1);
  const page = useQuery(
    useCallback(
      () => answer(api.GET(route, { params: { path: { ...flow, connection }, query: { after } } })),
      [route, flow, connection, after],
    ),
  );
  const { flowFiles: files, next } = page.data ?? {};
  const file = files?.find((listed) => listed.uuid === uuid) ?? files?.[0];
  const path = { ...flow, connection };

  const change = (verb: string, request: () => Promise<{ count: number } | false>) =>
    attempt(async () => {
      const outcome = await request();
      if (outcome) notify(`${verb} ${plural(outcome.count, "FlowFile")}.`);
      page.reload();
    });
  const agree = (what: string) => confirm({ title: `Drop ${what}?`, body: "That cannot be undone.", label: "Drop", danger: true });
  const [requeue, requeued] = place === "queue" ? ["Lift penalty", "Released"] : ["Requeue", "Requeued"];
  const mayRequeue = (listed: { penaltyExpiresAt?: string }) => place === "quarantine" || listed.penaltyExpiresAt !== undefined;

  return (
    <div className="queue">
      <div className="stack tight">
        <div className="row">
          <span className="muted spacer">{plural(total, "FlowFile")}</span>
          <Button tone="quiet" icon={RefreshCw} title="Refresh" onClick={page.reload} />
          {files?.some(mayRequeue) && (
            <Button onClick={() => change(requeued, () => answer(api.POST(`${route}/requeue`, { params: { path } })))}>
              {place === "queue" ? "Lift all penalties" : "Requeue all"}
            </Button>
          )}
          <Button
            tone="danger"
            disabled={!file}
            onClick={() =>
              change("Dropped", async () => (await agree(`everything in the ${place}`)) && answer(api.DELETE(route, { params: { path } })))
            }
          >
            Drop all
          </Button>
        </div>
        <Failure error={page.error} />
        <Table
          label="FlowFiles"
          rows={files}
          keyOf={(listed) => listed.uuid}
          isSelected={(listed) => listed === file}
          onSelect={(listed) => setUuid(listed.uuid)}
          empty={total > 0 ? "They are being worked on, leased or held for a merge." : `The ${place} is empty.`}
          columns={columns}
        />
        {(after ?? next) && (
          <div className="row end">
            <Button disabled={!after} onClick={() => setPages(pages.slice(0, -1))}>
              Previous
            </Button>
            <Button disabled={!next} onClick={() => next && setPages([...pages, next])}>
              Next
            </Button>
          </div>
        )}
      </div>
      {file && (
        <FlowFileDetails
          key={file.uuid}
          file={file}
          read={() => answer(api.GET(`${route}/{uuid}/content`, { params: { path: { ...path, uuid: file.uuid } }, parseAs: "stream" }))}
        >
          {mayRequeue(file) && (
            <Button
              onClick={() =>
                change(requeued, () => answer(api.POST(`${route}/{uuid}/requeue`, { params: { path: { ...path, uuid: file.uuid } } })))
              }
            >
              {requeue}
            </Button>
          )}
          <Button
            tone="danger"
            onClick={() =>
              change(
                "Dropped",
                async () =>
                  (await agree("this FlowFile")) &&
                  answer(api.DELETE(`${route}/{uuid}`, { params: { path: { ...path, uuid: file.uuid } } })),
              )
            }
          >
            Drop
          </Button>
        </FlowFileDetails>
      )}
    </div>
  );
}
