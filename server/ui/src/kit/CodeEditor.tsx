import { javascript } from "@codemirror/lang-javascript";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import { useEffect, useEffectEvent, useRef } from "react";

const look = [
  EditorView.theme({
    "&": { maxHeight: "var(--editor-height, 340px)", minHeight: "120px", fontSize: "12px" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)" },
    ".cm-gutters, .cm-tooltip, .cm-panels": { background: "var(--sunken)", color: "var(--muted)", border: "none" },
    ".cm-activeLine, .cm-activeLineGutter": { background: "#8881" },
    ".cm-cursor": { borderColor: "var(--text)" },
    ".cm-selectionBackground": { background: "color-mix(in srgb, var(--accent) 25%, transparent) !important" },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.keyword, color: "var(--accent)", fontWeight: "600" },
      { tag: [tags.string, tags.regexp], color: "var(--good)" },
      { tag: [tags.number, tags.bool, tags.null], color: "var(--warn)" },
      { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
    ]),
  ),
];

interface Props {
  label: string;
  value: string;
  readOnly: boolean;
  onChange: (value: string) => void;
}

/** Edits JavaScript or JSON. It is large, so it is loaded on first use. */
export default function CodeEditor({ label, value, readOnly, onChange }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  // The editor knows one kind of line break, and must not change another by being opened.
  const shown = value.replace(/\r\n?/g, "\n");
  const report = useEffectEvent(
    (text: string) => text !== shown && onChange(value.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text),
  );
  const current = useEffectEvent(() => shown);
  useEffect(() => {
    if (!host.current) return;
    // In a shadow root the editor's styles need no inline sheet, which the content security policy forbids.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: "open" });
    const editor = new EditorView({
      root,
      parent: root,
      doc: current(),
      extensions: [
        basicSetup,
        javascript(),
        look,
        EditorView.editable.of(!readOnly),
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.updateListener.of((update) => update.docChanged && report(update.state.doc.toString())),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [label, readOnly]);
  useEffect(() => {
    const text = view.current?.state.doc;
    if (text && text.toString() !== shown) view.current?.dispatch({ changes: { from: 0, to: text.length, insert: shown } });
  }, [shown]);
  return <div ref={host} className="code-editor" />;
}
