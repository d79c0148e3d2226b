import type { Event } from "../api/schema";

/** The event types, each with its tone. */
export const eventTones: Record<string, string> = {
  CREATE: "good",
  RECEIVE: "good",
  FETCH: "good",
  REPLAY: "good",
  FORK: "accent",
  JOIN: "accent",
  CLONE: "accent",
  CONTENT_MODIFIED: "warn",
  ATTRIBUTES_MODIFIED: "warn",
  ROUTE: "plain",
  SEND: "good",
  REMOTE_INVOCATION: "plain",
  ADDINFO: "plain",
  REQUEUE: "plain",
  DROP: "plain",
  EXPIRE: "bad",
  QUARANTINE: "bad",
};

export function EventType({ type }: { type: string }) {
  return <span className={`chip ${eventTones[type] ?? "plain"}`}>{type}</span>;
}

export const componentOf = (event: Event) => event.componentName ?? event.component;

/** As much of a uuid as tells the FlowFiles on one page apart. */
export const short = (uuid: string) => uuid.slice(0, 8);
