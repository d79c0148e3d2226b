import { useEffect } from "react";
import { answer, api } from "../api/client";
import type { Review } from "../api/schema";
import { useLive } from "../live/store";
import { useDraft } from "./store";

const typingPause = 200;

/** Has the server check the draft as it is now. */
export async function review(signal?: AbortSignal): Promise<Review> {
  const { path, flow } = useDraft.getState();
  const found = await answer(api.POST("/api/v1/tenants/{tenant}/flows/{flow}/draft/review", { params: { path }, body: flow, signal }));
  // The server words its advice for someone who edits the file.
  for (const finding of found.findings)
    finding.message = finding.message.replace(/list (it|them) under autoTerminate/, "drop $1 under Routing");
  if (useDraft.getState().flow === flow) useDraft.setState({ review: found, reviewError: undefined });
  return found;
}

/** Keeps the review in step with the draft. A viewer, who may not ask for one, gets the problems of the running flow. */
export function useReviews(enabled: boolean): void {
  const flow = useDraft((state) => state.flow);
  const status = useLive((live) => (enabled ? undefined : live.status));
  useEffect(() => {
    if (!status) return;
    const findings = [...status.nodes, ...status.services].flatMap(({ id, problems = [] }) => problems.map((message) => ({ id, message })));
    if (JSON.stringify(findings) !== JSON.stringify(useDraft.getState().review.findings))
      useDraft.setState({ review: { findings, relationships: {} } });
  }, [status, flow]);
  useEffect(() => {
    if (!enabled) return;
    const request = new AbortController();
    const timer = setTimeout(() => {
      review(request.signal).catch((reviewError: unknown) => request.signal.aborted || useDraft.setState({ reviewError }));
    }, typingPause);
    return () => {
      clearTimeout(timer);
      request.abort();
    };
  }, [enabled, flow]);
}
