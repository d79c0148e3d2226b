import { type ReactNode, useState } from "react";
import type { DraftComponent, DraftGroup, Finding } from "../api/schema";
import { descriptorOf, typeName } from "../draft/catalog";
import { nameOf } from "../draft/model";
import { editor, type Editor, selectedIds, useDraft, useFindings } from "../draft/store";
import { TextField } from "../kit/Field";
import { Tabs } from "../kit/Tabs";
import { Controls } from "../live/Controls";
import { State } from "../live/State";
import { useLive } from "../live/store";
import { Activity } from "./Activity";
import { ComponentSettings } from "./ComponentSettings";
import { binder, ConnectTo, Editable, Findings, Heading } from "./parts";
import { isAboutProperty, Properties } from "./Properties";
import { Routing } from "./relationships";

const tabs = ["Properties", "Routing", "Settings", "Activity"] as const;

export function ProcessorPanel({ group, processor, tools }: { group: DraftGroup; processor: DraftComponent; tools: ReactNode }) {
  const descriptor = useDraft((state) => descriptorOf(state.catalog, processor));
  const findings = useFindings(processor.id);
  const status = useLive((live) => live.nodes.get(processor.id)?.status);
  const [tab, setTab] = useState<(typeof tabs)[number]>("Properties");
  const edit = editor(group.id, processor.id, (edited) => edited.processors);
  const bind = binder(processor, edit, findings);
  return (
    <>
      <Heading
        title={nameOf(processor)}
        subtitle={descriptor?.summary ?? typeName(processor)}
        tools={
          <>
            <State status={status} />
            {tools}
          </>
        }
      >
        <Controls targets={selectedIds} once />
        <Findings findings={findings.filter((finding) => tab !== "Properties" || !isAboutProperty(finding, descriptor))} />
      </Heading>
      <Tabs tabs={tabs} current={tab} onChange={setTab} />
      {tab === "Activity" ? (
        <Activity key={processor.id} id={processor.id} />
      ) : (
        <Editable key={processor.id}>
          {tab === "Properties" && <Properties group={group} component={processor} edit={edit} />}
          {tab === "Routing" && (
            <>
              <Routing group={group} processor={processor} edit={edit} />
              <ConnectTo group={group} from={{ kind: "processors", part: processor }} />
            </>
          )}
          {tab === "Settings" && (
            <ComponentSettings component={processor} edit={edit}>
              <Schedule processor={processor} edit={edit} findings={findings} usual={group.runSchedule ?? descriptor?.period} />
              <TextField label="Concurrent tasks" placeholder="1" {...bind("concurrentTasks")} />
              <div className="columns">
                <TextField
                  label="Penalty"
                  placeholder="30 sec"
                  help="How long a penalized FlowFile is held back."
                  {...bind("penaltyDuration")}
                />
                <TextField
                  label="Yield"
                  placeholder="1 sec"
                  help="How long the processor rests after it yields."
                  {...bind("yieldDuration")}
                />
              </div>
            </ComponentSettings>
          )}
        </Editable>
      )}
    </>
  );
}

function Schedule({
  processor,
  edit,
  findings,
  usual,
}: {
  processor: DraftComponent;
  edit: Editor<DraftComponent>;
  findings: Finding[];
  usual?: string;
}) {
  const { period, cron, timeZone } = processor.schedule ?? {};
  const set = (field: string, schedule: DraftComponent["schedule"]) => edit(field, (edited) => (edited.schedule = schedule));
  const faults = findings.filter(({ key }) => key === "schedule");
  return (
    <>
      <div className="columns">
        <TextField
          label="Run every"
          placeholder={cron ? "" : (usual ?? "0 sec")}
          value={period}
          faults={cron ? [] : faults}
          onChange={(value) => set("period", { period: value })}
        />
        <TextField
          label="Or by cron"
          placeholder="0 30 6 ? * MON-FRI"
          value={cron}
          faults={cron ? faults : []}
          onChange={(value) => set("cron", value ? { cron: value, timeZone } : undefined)}
        />
      </div>
      {cron && (
        <TextField
          label="Time zone"
          placeholder="The server's"
          value={timeZone}
          onChange={(value) => set("zone", { cron, timeZone: value })}
        />
      )}
    </>
  );
}
