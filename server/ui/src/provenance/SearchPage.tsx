import "./provenance.css";
import { Search as SearchIcon } from "lucide-react";
import { type SubmitEvent, useEffect, useState } from "react";
import { answer, api } from "../api/client";
import type { Event, EventPage } from "../api/schema";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { SelectField, TextField } from "../kit/Field";
import { moment } from "../kit/format";
import { Table } from "../kit/Table";
import { componentOf, eventTones, EventType, short } from "./parts";
import { lineageHref, type Search, searchHref, searchIn } from "./places";

const pageSize = 100;
const types: [string, string][] = [["", "Any"], ...Object.keys(eventTones).map((type): [string, string] => [type, type])];

/** Gives the page after a cursor. The server does only so much for one request, so that may take several. */
async function findPage(tenant: string, search: Search, after: string | undefined, signal: AbortSignal): Promise<EventPage> {
  const found: EventPage = { events: [], next: after };
  do {
    const query = { ...search, after: found.next, max: pageSize - found.events.length };
    const page = await answer(api.GET("/api/v1/tenants/{tenant}/provenance", { params: { path: { tenant }, query }, signal }));
    found.events.push(...page.events);
    found.next = page.next;
  } while (found.next && found.events.length < pageSize);
  return found;
}

function Results({ tenant, filters }: { tenant: string; filters: string }) {
  const [after, setAfter] = useState<string>();
  const [found, setFound] = useState<{ events?: Event[]; next?: string; error?: unknown }>({});
  useEffect(() => {
    const watch = new AbortController();
    findPage(tenant, searchIn(filters), after, watch.signal).then(
      ({ events, next }) => setFound((earlier) => ({ events: [...(earlier.events ?? []), ...events], next })),
      (error: unknown) => watch.signal.aborted || setFound((earlier) => ({ ...earlier, error })),
    );
    return () => watch.abort();
  }, [tenant, filters, after]);
  const open = ({ uuid, id }: Event) => lineageHref(tenant, uuid, id);
  return (
    <>
      <Table
        label="Events"
        rows={found.events}
        keyOf={({ uuid, id }) => uuid + id}
        empty="No event matches."
        onSelect={(event) => (location.hash = open(event))}
        columns={[
          { title: "Time", cell: ({ time }) => moment(time) },
          { title: "Event", cell: ({ type }) => <EventType type={type} /> },
          {
            title: "FlowFile",
            cell: (event) => (
              <a className="mono" href={open(event)}>
                {short(event.uuid)}
              </a>
            ),
          },
          { title: "Filename", cell: ({ filename }) => filename },
          { title: "Component", cell: (event) => `${event.flow} / ${componentOf(event)}` },
          { title: "Details", cell: ({ details }) => <span className="muted">{details}</span> },
        ]}
      />
      <Failure error={found.error} />
      {!found.events && !found.error && <p className="empty">Searching…</p>}
      {found.next && (
        <Button className="older" disabled={found.next === after} onClick={() => setAfter(found.next)}>
          Show older events
        </Button>
      )}
    </>
  );
}

/** Give it a key for each value of filters. */
export function SearchPage({ tenant, filters }: { tenant: string; filters: string }) {
  const [search, setSearch] = useState(() => searchIn(filters));
  const [round, setRound] = useState(0);
  const bind = (name: keyof Search) => ({ value: search[name], onChange: (value?: string) => setSearch({ ...search, [name]: value }) });
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    if (searchHref(tenant, search) === searchHref(tenant, searchIn(filters))) setRound(round + 1);
    else location.hash = searchHref(tenant, search);
  };
  return (
    <main className="page stack provenance">
      <h1>Provenance</h1>
      <form onSubmit={submit}>
        <TextField label="Filename" placeholder="The whole name, or *part*" {...bind("filename")} />
        <TextField label="UUID" {...bind("uuid")} />
        <TextField label="Flow" {...bind("flow")} />
        <TextField label="Component" placeholder="Name or id" {...bind("component")} />
        <SelectField label="Event type" choices={types} {...bind("type")} />
        <TextField label="Since" placeholder="15 min, or 2027-01-31 09:30 (UTC)" {...bind("since")} />
        <TextField label="Until" placeholder="Now" {...bind("until")} />
        <Button type="submit" tone="primary" icon={SearchIcon}>
          Search
        </Button>
      </form>
      <Results key={round} tenant={tenant} filters={filters} />
    </main>
  );
}
