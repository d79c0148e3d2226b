import "./flows.css";
import { Check, Redo2, Undo2 } from "lucide-react";
import { useCallback, useEffect } from "react";
import { useQuery } from "../api/useQuery";
import { Canvas } from "../canvas/Canvas";
import { apply } from "../draft/apply";
import { useReviews } from "../draft/review";
import { discard, isChanged, isOpen, open, redo, undo, useDraft } from "../draft/store";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { amount } from "../kit/format";
import { attempt } from "../kit/notices";
import { Controls } from "../live/Controls";
import { useLive, useStream } from "../live/store";
import { useMay } from "../session/session";
import { ParametersTab } from "./ParametersTab";
import { flowHref } from "./places";
import { RevisionsTab } from "./RevisionsTab";
import { ServicesTab } from "./ServicesTab";

const tabs = { canvas: "Canvas", services: "Services", parameters: "Parameters", revisions: "Revisions" };

export function FlowPage({ tenant, name, tab, detail }: { tenant: string; name: string; tab: string; detail: string }) {
  const opened = useQuery(useCallback(() => open({ tenant, flow: name }).then(() => true), [tenant, name]));
  const ready = useDraft((state) => isOpen(state, { tenant, flow: name })) && opened.data;
  useStream(tenant, name);
  if (!ready) {
    return (
      <main className="page">
        <Failure error={opened.error} />
      </main>
    );
  }
  return (
    <main className="flow-page">
      <FlowBar tab={tab} />
      {tab === "canvas" && <Canvas groupId={detail} />}
      {tab === "services" && <ServicesTab selected={detail} />}
      {tab === "parameters" && <ParametersTab />}
      {tab === "revisions" && <RevisionsTab />}
    </main>
  );
}

function FlowBar({ tab }: { tab: string }) {
  const name = useDraft((state) => state.path.flow);
  const editable = useMay("editor");
  const superseded = useNewestRevision();
  useReviews(editable);
  return (
    <div className="flow-bar">
      <h2 className="clip" title={name}>
        {name}
      </h2>
      <nav className="tabs" aria-label="Flow">
        {Object.entries(tabs).map(([key, title]) => (
          <a key={key} href={flowHref(key)} aria-current={key === tab ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <Summary />
      <span className="spacer" />
      {superseded ? <LoadNewest /> : editable && <Edits />}
      <div role="group" aria-label="The whole flow">
        <Controls targets={() => [""]} />
      </div>
    </div>
  );
}

function Summary() {
  const broken = useLive((live) => live.broken);
  const status = useLive((live) => live.status);
  if (broken) {
    return (
      <span className="chip bad clip" title={broken}>
        {broken}
      </span>
    );
  }
  return (
    status && (
      <>
        <span className={status.running ? "chip good" : "chip plain"}>{status.running ? "Running" : "Stopped"}</span>
        <span className="muted number">{amount(status.queued)} queued</span>
        {status.quarantined > 0 && <span className="chip bad">{amount(status.quarantined)} quarantined</span>}
      </>
    )
  );
}

/** Follows what others save. It says so instead if that would cost the user's own edits. */
function useNewestRevision(): boolean {
  const path = useDraft((state) => state.path);
  const changed = useDraft(isChanged);
  const newest = useLive((live) => live.revision);
  const behind = useDraft((state) => state.revision < newest && !state.applying);
  useEffect(() => {
    if (behind && !changed) attempt(() => open(path));
  }, [behind, changed, path, newest]);
  return behind && changed;
}

function LoadNewest() {
  const path = useDraft((state) => state.path);
  const newest = useLive((live) => live.revision);
  return (
    <Button
      tone="danger"
      title="Someone else has saved the flow, so your changes can no longer be applied"
      onClick={() => attempt(() => open(path, true))}
    >
      Load revision {newest} and lose my changes
    </Button>
  );
}

function Edits() {
  const changed = useDraft(isChanged);
  const mayUndo = useDraft((state) => state.past.length > 0);
  const mayRedo = useDraft((state) => state.future.length > 0);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (!(event.ctrlKey || event.metaKey) || event.key !== "s") return;
      event.preventDefault();
      attempt(apply);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <div className="row edits">
      <Button tone="quiet" icon={Undo2} title="Undo" disabled={!mayUndo} onClick={undo} />
      <Button tone="quiet" icon={Redo2} title="Redo" disabled={!mayRedo} onClick={redo} />
      {changed && (
        <Button tone="quiet" onClick={discard}>
          Discard
        </Button>
      )}
      <Button tone={changed ? "primary" : undefined} icon={Check} disabled={!changed} onClick={() => attempt(apply)}>
        {changed ? "Apply" : "Applied"}
      </Button>
    </div>
  );
}
