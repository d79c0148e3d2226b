import type { operations } from "../api/schema";
import { href } from "../shell/place";

export type Search = Omit<NonNullable<operations["searchProvenance"]["parameters"]["query"]>, "after" | "max">;

const filters = ["uuid", "filename", "flow", "component", "type", "since", "until"] as const;

/** The address of a search, which keeps its filters so that it can be shared and returned to. */
export function searchHref(tenant: string, search: Search): string {
  const chosen = filters.flatMap((name) => (search[name] ? [[name, search[name]]] : []));
  return href(tenant, "provenance", ...(chosen.length > 0 ? ["search", new URLSearchParams(chosen).toString()] : []));
}

/** Reads the last segment of such an address. */
export function searchIn(segment: string): Search {
  const given = new URLSearchParams(segment);
  return Object.fromEntries(filters.map((name) => [name, given.get(name) ?? undefined]));
}

/** The address of a FlowFile's lineage, and of one of its events. */
export function lineageHref(tenant: string, uuid: string, event?: string): string {
  return href(tenant, "provenance", uuid, ...(event ? [event] : []));
}
