import { answer, api } from "../api/client";
import type { DraftGroup } from "../api/schema";
import { plural } from "../kit/format";
import { askingToForce, confirm, notify } from "../kit/notices";
import { go, segmentsOf } from "../shell/place";
import { settleIds, withIds } from "./ids";
import { review } from "./review";
import { masked } from "./secrets";
import { keyOf } from "./selection";
import { isChanged, update, useDraft } from "./store";

let underWay: Promise<boolean> | undefined;

/** Saves the draft as the flow's next revision, and says whether the server now has it. */
export function apply(): Promise<boolean> {
  useDraft.setState({ applying: true });
  return (underWay ??= save().finally(() => {
    underWay = undefined;
    useDraft.setState({ applying: false });
  }));
}

async function save(): Promise<boolean> {
  const state = useDraft.getState();
  if (!isChanged(state)) return true;
  const invalid = new Set((await review()).findings.filter((finding) => !finding.warning).map((finding) => finding.id)).size;
  const body = `The flow has ${plural(invalid, "part")} with problems. They will not run until you mend them, and FlowFiles wait in front of them.`;
  if (invalid > 0 && !(await confirm({ title: "Apply with problems?", body, label: "Apply anyway" }))) return false;

  const ids = settleIds(state.flow, state.applied);
  const sent = withIds(state.flow, ids);
  const saved = await askingToForce((force) =>
    answer(
      api.PUT("/api/v1/tenants/{tenant}/flows/{flow}/draft", {
        params: { path: state.path, query: { force, allowInvalid: invalid > 0 }, header: { "If-Match": `"${state.revision}"` } },
        body: sent,
      }),
    ),
  );
  if (!saved) return false;
  notify(`Applied as revision ${saved.revision}.`);
  const applied = masked(sent, state.catalog);
  // An earlier step's mask would now stand for the new secret, so undoing would only seem to bring the old one back.
  const undoable = applied === sent;
  update(state.path, (now) => {
    const settled = (flow: DraftGroup) => (flow === state.flow ? applied : withIds(flow, ids));
    const keys = new Map([...ids].flatMap(([from, to]) => [keyOf.box, keyOf.connection].map((key) => [key(from), key(to)] as const)));
    const selection = now.selection.map((key) => keys.get(key) ?? key);
    return {
      revision: saved.revision,
      applied,
      flow: settled(now.flow),
      past: undoable ? now.past.map(settled) : [],
      future: undoable ? now.future.map(settled) : [],
      selection,
      lastEdit: undefined,
    };
  });
  followAddress(ids);
  return true;
}

/** The address may name a group or a service that has just got its id. */
function followAddress(ids: Map<string, string>): void {
  const segments = segmentsOf(location.hash);
  if (segments.some((segment) => ids.has(segment))) go(...segments.map((segment) => ids.get(segment) ?? segment));
}
