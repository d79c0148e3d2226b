import "../inspector/inspector.css";
import { Power, PowerOff, Trash2 } from "lucide-react";
import { useState } from "react";
import { answer, api } from "../api/client";
import type { DraftComponent, DraftGroup } from "../api/schema";
import { descriptorOf, titleOf, typeName } from "../draft/catalog";
import { allGroups, nameOf } from "../draft/model";
import { addService } from "../draft/services";
import { edit, editGroup, editor, useDraft, useFindings } from "../draft/store";
import { ComponentSettings } from "../inspector/ComponentSettings";
import { Editable, Findings, Heading } from "../inspector/parts";
import { isAboutProperty, Properties } from "../inspector/Properties";
import { Button } from "../kit/Button";
import { Select } from "../kit/Field";
import { plural } from "../kit/format";
import { attempt } from "../kit/notices";
import { Table } from "../kit/Table";
import { Tabs } from "../kit/Tabs";
import { Bulletins, State } from "../live/State";
import { useLive } from "../live/store";
import { useMay } from "../session/session";
import { flowHref } from "./places";

export function ServicesTab({ selected }: { selected: string }) {
  const flow = useDraft((state) => state.flow);
  const live = useLive((state) => state.services);
  const offered = useDraft((state) => state.catalog).filter(({ descriptor }) => descriptor.provides);
  const services = allGroups(flow).flatMap((group) => (group.services ?? []).map((service) => ({ group, service })));
  const shown = services.find(({ service }) => service.id === selected) ?? services[0];
  const choices = offered.map((entry, index): [string, string] => [String(index), titleOf(entry)]);
  const add = (index?: string) => {
    const entry = offered[Number(index)];
    if (entry) edit((root) => (location.hash = flowHref("services", addService(root, root, entry).id)));
  };
  return (
    <div className="workbench">
      <div className="page stack spacer">
        <div className="row">
          <h1 className="spacer">Controller services</h1>
          {useMay("editor") && (
            <label className="row">
              <span className="muted number">Add a service</span>
              <Select choices={[["", "Choose a type…"], ...choices]} onChange={add} />
            </label>
          )}
        </div>
        <Table
          label="Services"
          rows={services}
          keyOf={({ service }) => service.id}
          isSelected={(entry) => entry === shown}
          onSelect={({ service }) => (location.hash = flowHref("services", service.id))}
          empty="This flow has no services. They hold what processors share, such as record formats, lookups and TLS settings."
          columns={[
            { title: "Name", cell: ({ service }) => <a href={flowHref("services", service.id)}>{nameOf(service)}</a> },
            { title: "Type", cell: ({ service }) => typeName(service) },
            { title: "Group", cell: ({ group }) => (group.id ? nameOf(group) : "The flow") },
            { title: "State", cell: ({ service }) => <ServiceState id={service.id} /> },
            { title: "Used by", cell: ({ service }) => <Users paths={live.get(service.id)?.usedBy} /> },
          ]}
        />
      </div>
      {shown && <ServicePanel {...shown} />}
    </div>
  );
}

function Users({ paths = [] }: { paths?: string[] }) {
  return (
    <div className="clip users" title={paths.join("\n")}>
      {paths.length > 1 ? plural(paths.length, "component") : paths[0]}
    </div>
  );
}

function ServiceState({ id }: { id: string }) {
  const status = useLive((live) => live.services.get(id));
  const problems = useFindings(id).filter(({ warning }) => !warning).length;
  return (
    <>
      <State status={status} /> {problems > 0 && <span className="chip bad">{plural(problems, "problem")}</span>}
    </>
  );
}

const tabs = ["Properties", "Settings"] as const;

function ServicePanel({ group, service }: { group: DraftGroup; service: DraftComponent }) {
  const descriptor = useDraft((state) => descriptorOf(state.catalog, service));
  const findings = useFindings(service.id);
  const status = useLive((live) => live.services.get(service.id));
  const editable = useMay("editor");
  const [tab, setTab] = useState<(typeof tabs)[number]>("Properties");
  const change = editor(group.id, service.id, (edited) => edited.services);
  const remove = () => editGroup(group.id, (edited) => (edited.services = edited.services?.filter(({ id }) => id !== service.id)));
  const verb = status?.state === "disabled" ? "enable" : "disable";
  const toggle = () =>
    answer(
      api.POST(`/api/v1/tenants/{tenant}/flows/{flow}/services/{service}/${verb}`, {
        params: { path: { ...useDraft.getState().path, service: service.id } },
      }),
    );
  return (
    <aside className="inspector" aria-label="Inspector">
      <Heading
        title={nameOf(service)}
        subtitle={descriptor?.summary}
        tools={editable && <Button tone="quiet" icon={Trash2} title="Delete" onClick={remove} />}
      >
        {editable && status && status.state !== "invalid" && (
          <div className="row">
            <Button icon={verb === "enable" ? Power : PowerOff} onClick={() => attempt(toggle)}>
              {verb === "enable" ? "Enable" : "Disable"}
            </Button>
          </div>
        )}
        <Findings findings={findings.filter((finding) => tab !== "Properties" || !isAboutProperty(finding, descriptor))} />
        <Bulletins bulletins={status?.bulletins} />
      </Heading>
      <Tabs tabs={tabs} current={tab} onChange={setTab} />
      <Editable key={service.id}>
        {tab === "Properties" ? (
          <Properties group={group} component={service} edit={change} />
        ) : (
          <ComponentSettings component={service} edit={change} />
        )}
      </Editable>
    </aside>
  );
}
