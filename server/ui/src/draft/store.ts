import { produce } from "immer";
import { create } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { answer, api } from "../api/client";
import type { DraftGroup, Finding, Review } from "../api/schema";
import { type CatalogEntry, loadCatalog } from "./catalog";
import { withPositions } from "./layout";
import { allGroups, trailTo } from "./model";
import { selectedParts } from "./selection";

const stepsKept = 200;
/** Keystrokes in one field that follow each other this closely are undone together. */
const typingPause = 1000;

/** The flow that is open, and the edits to it that the server does not have yet. */
export interface DraftState {
  path: { tenant: string; flow: string };
  catalog: CatalogEntry[];
  /** The revision that applied is, or 0 until it is loaded. */
  revision: number;
  applied: DraftGroup;
  flow: DraftGroup;
  past: DraftGroup[];
  future: DraftGroup[];
  lastEdit?: { field: string; at: number };
  review: Review;
  /** Why the draft could not be reviewed. */
  reviewError?: unknown;
  selection: string[];
  applying?: boolean;
}

const nothing: DraftGroup = { id: "" };
const fresh = { past: [], future: [], lastEdit: undefined, selection: [], review: { findings: [], relationships: {} } };

export const useDraft = create<DraftState>(() => ({
  path: { tenant: "", flow: "" },
  catalog: [],
  revision: 0,
  applied: nothing,
  flow: nothing,
  ...fresh,
}));

export const isChanged = (state: DraftState) => state.flow !== state.applied;
export const isOpen = (state: DraftState, path: DraftState["path"]) => state.path.tenant === path.tenant && state.path.flow === path.flow;

/** The drafts of other flows that were left with edits. */
let parked: DraftState[] = [];
let latestOpening = 0;

/** Opens a flow. Edits to it that are not applied stay, unless they are to be discarded. */
export async function open(path: DraftState["path"], discard = false): Promise<void> {
  const opening = ++latestOpening;
  const [draft, catalog] = await Promise.all([
    answer(api.GET("/api/v1/tenants/{tenant}/flows/{flow}/draft", { params: { path } })),
    loadCatalog(path.tenant),
  ]);
  if (opening !== latestOpening) return;
  useDraft.setState((state) => {
    const edited = [state, ...parked].filter(isChanged);
    const resumed = edited.find((other) => isOpen(other, path));
    parked = edited.filter((other) => other !== resumed);
    if (resumed && !discard) return { ...resumed, catalog, applying: state.applying };
    const flow = withPositions(draft.flow);
    return {
      ...fresh,
      ...(isOpen(state, path) && { selection: state.selection }),
      path,
      catalog,
      revision: draft.revision,
      applied: flow,
      flow,
    };
  });
}

/** Changes what is known of a flow, which the user may have left in the meantime. */
export function update(path: DraftState["path"], change: (state: DraftState) => Partial<DraftState>): void {
  parked = parked.map((other) => (isOpen(other, path) ? { ...other, ...change(other) } : other)).filter(isChanged);
  useDraft.setState((state) => (isOpen(state, path) ? change(state) : state));
}

/** Drops the edits to a flow that was deleted. */
export function forget(path: DraftState["path"]): void {
  parked = parked.filter((other) => !isOpen(other, path));
  if (isOpen(useDraft.getState(), path)) useDraft.setState(useDraft.getInitialState());
}

/** Changes the draft, as a step that can be undone. Typing names its field, so that a word is one step. */
export function edit(recipe: (flow: DraftGroup) => void, field?: string): void {
  useDraft.setState((state) => {
    const flow = produce(state.flow, (draft) => {
      recipe(draft);
    });
    if (flow === state.flow) return state;
    const at = Date.now();
    const continues = field !== undefined && state.lastEdit?.field === field && at - state.lastEdit.at < typingPause;
    const past = continues ? state.past : [...state.past.slice(-stepsKept), state.flow];
    return { flow, past, future: [], lastEdit: field === undefined ? undefined : { field, at } };
  });
}

export function editGroup(id: string, recipe: (group: DraftGroup, flow: DraftGroup) => void, field?: string): void {
  edit((flow) => {
    const group = trailTo(flow, id).at(-1);
    if (group) recipe(group, flow);
  }, field);
}

export function undo(): void {
  useDraft.setState(({ flow, past, future }) => {
    const earlier = past.at(-1);
    return earlier ? { flow: earlier, past: past.slice(0, -1), future: [...future, flow], lastEdit: undefined } : {};
  });
}

export function redo(): void {
  useDraft.setState(({ flow, past, future }) => {
    const later = future.at(-1);
    return later ? { flow: later, past: [...past, flow], future: future.slice(0, -1), lastEdit: undefined } : {};
  });
}

export function discard(): void {
  useDraft.setState((state) => ({ flow: state.applied, past: [...state.past, state.flow], future: [], lastEdit: undefined }));
}

export function select(selection: string[]): void {
  useDraft.setState({ selection });
}

/** Lists the ids of the boxes that are selected. */
export function selectedIds(): string[] {
  const { flow, selection } = useDraft.getState();
  return allGroups(flow).flatMap((group) => selectedParts(group, selection).boxes.map((box) => box.part.id));
}

/** Gives the function that edits one member of a group, for a field of its form. */
export function editor<T extends { id: string }>(groupId: string, id: string, list: (group: DraftGroup) => T[] | undefined): Editor<T> {
  return (field, change) => {
    const recipe = (group: DraftGroup, flow: DraftGroup) => {
      const part = list(group)?.find((member) => member.id === id);
      if (part) change(part, group, flow);
    };
    editGroup(groupId, recipe, field && `${id} ${field}`);
  };
}

/** Without a field, each change is a step of its own. */
export type Editor<T> = (field: string | undefined, change: (part: T, group: DraftGroup, flow: DraftGroup) => void) => void;

const indexes = new WeakMap<Review, Map<string, Finding[]>>();

/** Every box asks after every change, so this must not search. */
export function findingsOf({ review }: DraftState, id: string): Finding[] {
  if (!indexes.has(review))
    indexes.set(
      review,
      Map.groupBy(review.findings, (finding) => finding.id),
    );
  return indexes.get(review)?.get(id) ?? [];
}

export function useFindings(id: string): Finding[] {
  return useDraft(useShallow((state) => findingsOf(state, id)));
}

addEventListener("beforeunload", (event) => {
  if (isChanged(useDraft.getState()) || parked.length > 0) event.preventDefault();
});
