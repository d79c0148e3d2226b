import type { XYPosition } from "@xyflow/react";
import { useEffect, useEffectEvent } from "react";
import type { DraftGroup } from "../api/schema";
import { masked } from "../draft/secrets";
import { allKeys, copy, paste, remove } from "../draft/selection";
import { editGroup, redo, select, undo, useDraft } from "../draft/store";

export function removeSelection(groupId: string): void {
  editGroup(groupId, (group, flow) => remove(flow, group, useDraft.getState().selection));
  select([]);
}

/** A field or a dialog has its own use for keys and the clipboard. */
function isTaken(event: Event): boolean {
  const [target] = event.composedPath();
  return (
    document.querySelector("dialog[open]") !== null ||
    (target instanceof HTMLElement && target.matches("input, select, textarea, [contenteditable], [contenteditable] *"))
  );
}

function snippetIn(text: string): DraftGroup | undefined {
  try {
    return (JSON.parse(text) as { weirSnippet?: DraftGroup }).weirSnippet;
  } catch {
    return undefined;
  }
}

interface Surroundings {
  group: DraftGroup;
  editable: boolean;
  /** Where pasted parts go. */
  place: () => XYPosition;
  openSelection: () => void;
  leaveGroup: () => void;
  fit: () => void;
}

/** The canvas's keys, and copy and paste through the system's clipboard, so that they work between flows. */
export function useShortcuts({ group, editable, place, openSelection, leaveGroup, fit }: Surroundings): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const viewing: Record<string, () => void> = {
      "mod+a": () => select(allKeys(group)),
      escape: () => select([]),
      o: openSelection,
      u: leaveGroup,
      f: fit,
    };
    const editing: Record<string, () => void> = {
      "mod+z": event.shiftKey ? redo : undo,
      "mod+y": redo,
      delete: () => removeSelection(group.id),
      backspace: () => removeSelection(group.id),
      "/": () => document.querySelector<HTMLInputElement>(".palette input")?.select(),
    };
    const key = (event.ctrlKey || event.metaKey ? "mod+" : "") + event.key.toLowerCase();
    const act = viewing[key] ?? (editable ? editing[key] : undefined);
    if (!act || isTaken(event)) return;
    event.preventDefault();
    act();
  });
  const onClipboard = useEffectEvent((event: ClipboardEvent) => {
    const { selection, catalog } = useDraft.getState();
    if (isTaken(event) || !event.clipboardData) return;
    if (event.type === "paste") {
      const snippet = snippetIn(event.clipboardData.getData("text/plain"));
      let added = selection;
      if (snippet && editable) editGroup(group.id, (into) => (added = paste(into, snippet, place())));
      select(added);
    } else if (selection.length > 0 && !getSelection()?.toString()) {
      event.preventDefault();
      event.clipboardData.setData("text/plain", JSON.stringify({ weirSnippet: masked(copy(group, selection), catalog) }));
      if (event.type === "cut" && editable) removeSelection(group.id);
    }
  });
  useEffect(() => {
    const listening = new AbortController();
    document.addEventListener("keydown", (event) => onKey(event), listening);
    for (const type of ["copy", "cut", "paste"] as const) document.addEventListener(type, (event) => onClipboard(event), listening);
    return () => listening.abort();
  }, []);
}
