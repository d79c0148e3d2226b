import "./logs.css";
import { useEffect, useState } from "react";
import { answer, api } from "../api/client";
import type { LogEntry, LogPage } from "../api/schema";
import { Failure } from "../kit/Failure";
import { Checkbox, Select } from "../kit/Field";
import { moment } from "../kit/format";
import { Table } from "../kit/Table";
import { bulletinTone } from "../live/State";
import { href } from "../shell/place";

const entriesKept = 500;
/** A busy log is drawn no more often than this. */
const rest = 500;
const levels: [string, string][] = [
  ["", "Every level"],
  ["warn", "Warnings and errors"],
  ["error", "Errors"],
];

/** Gives a tenant's newest messages first, and waits for more. */
function useLog(tenant: string, level: string | undefined, following: boolean) {
  const [log, setLog] = useState<{ entries?: (LogEntry & { key: number })[]; error?: unknown }>({});
  useEffect(() => {
    if (!following) return;
    const watch = new AbortController();
    let entries: (LogEntry & { key: number })[] = [];
    let count = 0;
    const follow = async () => {
      let after: LogPage["next"] | undefined;
      for (;;) {
        const query = { level, max: entriesKept, after, wait: after === undefined ? undefined : "25s" };
        const page: LogPage = await answer(
          api.GET("/api/v1/tenants/{tenant}/logs", { params: { path: { tenant }, query }, signal: watch.signal }),
        );
        entries = [...page.entries.map((entry) => ({ ...entry, key: count++ })).reverse(), ...entries].slice(0, entriesKept);
        setLog({ entries });
        after = page.next;
        await new Promise((resolve) => setTimeout(resolve, rest));
      }
    };
    follow().catch((error: unknown) => watch.signal.aborted || setLog({ entries, error }));
    return () => watch.abort();
  }, [tenant, level, following]);
  return log;
}

export function LogsPage({ tenant }: { tenant: string }) {
  const [level, setLevel] = useState<string>();
  const [search, setSearch] = useState("");
  const [following, setFollowing] = useState(true);
  const { entries, error } = useLog(tenant, level, following);
  return (
    <main className="page stack logs">
      <div className="row">
        <h1 className="spacer">Logs</h1>
        <input type="search" aria-label="Search" placeholder="Search" value={search} onChange={({ target }) => setSearch(target.value)} />
        <Select label="Level" choices={levels} value={level} onChange={setLevel} />
        <Checkbox checked={following} onChange={setFollowing}>
          Follow
        </Checkbox>
      </div>
      <Failure error={error} />
      <Table
        label="Messages"
        rows={entries?.filter(({ flow, component, message }) =>
          [flow, component, message].join(" ").toLowerCase().includes(search.toLowerCase()),
        )}
        keyOf={({ key }) => key}
        empty="There are no messages."
        columns={[
          { title: "Time", cell: ({ time }) => moment(time) },
          { title: "Level", cell: (entry) => <span className={`chip ${bulletinTone([entry])}`}>{entry.level}</span> },
          {
            title: "From",
            cell: ({ flow, component }) =>
              flow && <a href={href(tenant, "flows", flow)}>{[flow, component].filter(Boolean).join(" / ")}</a>,
          },
          { title: "Message", cell: ({ message }) => <span className="mono">{message}</span> },
        ]}
      />
    </main>
  );
}
