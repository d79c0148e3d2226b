import { FolderOpen } from "lucide-react";
import type { ReactNode } from "react";
import type { DraftGroup } from "../api/schema";
import { nameOf } from "../draft/model";
import { editor, selectedIds, useDraft, useFindings } from "../draft/store";
import { flowHref } from "../flows/places";
import { SelectField, TextField } from "../kit/Field";
import { Controls } from "../live/Controls";
import { BackPressure } from "./ConnectionPanel";
import { binder, ConnectTo, Editable, Findings, Heading } from "./parts";

export function GroupPanel({ parent, group, tools }: { parent: DraftGroup; group: DraftGroup; tools: ReactNode }) {
  const enter = (
    <a className="button" href={flowHref("canvas", group.id)}>
      <FolderOpen size={15} /> Open
    </a>
  );
  return (
    <>
      <Heading title={nameOf(group)} tools={tools}>
        <div className="row">
          {enter}
          <Controls targets={selectedIds} />
        </div>
      </Heading>
      <GroupSettings group={group}>
        <ConnectTo group={parent} from={{ kind: "groups", part: group }} />
      </GroupSettings>
    </>
  );
}

export function GroupSettings({ group, children }: { group: DraftGroup; children?: ReactNode }) {
  const contexts = useDraft((state) => state.flow.parameterContexts) ?? [];
  const findings = useFindings(group.id);
  const edit = editor(group.id, group.id, (edited) => [edited]);
  const bind = binder(group, edit, findings);
  const isFlow = group.id === "";
  return (
    <Editable>
      <Findings findings={findings.filter(({ key }) => key === undefined)} />
      {!isFlow && <TextField label="Name" {...bind("name")} />}
      <TextField label="Comments" lines {...bind("comments")} />
      {children}
      {(contexts.length > 0 || group.parameterContext) && (
        <SelectField
          label="Parameter context"
          choices={[["", "None"], ...contexts.map(({ name }): [string, string] => [name, name])]}
          {...bind("parameterContext")}
        />
      )}
      {!isFlow && (
        <div className="columns">
          <SelectField
            label="Admits"
            choices={[
              ["", "Everything"],
              ["singleFlowFile", "One FlowFile at a time"],
              ["singleBatch", "One batch at a time"],
            ]}
            {...bind("flowFileConcurrency")}
          />
          <SelectField
            label="Output"
            choices={[
              ["", "As it comes"],
              ["batch", "When all is done"],
            ]}
            {...bind("outboundPolicy")}
          />
        </div>
      )}
      <TextField label="Most tasks at once" placeholder="No cap" {...bind("maxTasks")} />
      <SelectField
        label="Hold a processor whose task traps"
        choices={[
          ["", isFlow ? "No" : "As the parent does"],
          ["true", "For its penalty"],
          ["false", "Never"],
        ]}
        {...bind("penalizeNoCompletion")}
      />
      <h3>Defaults for its members</h3>
      <BackPressure
        value={group.defaultBackPressure}
        faults={findings.filter(({ key }) => key === "defaultBackPressure")}
        onChange={(value) => edit("backPressure", (edited) => (edited.defaultBackPressure = value))}
      />
      <div className="columns">
        <TextField label="Expiration" placeholder="Never" {...bind("defaultExpiration")} />
        <TextField label="Run every" placeholder="As each type does" {...bind("runSchedule")} />
      </div>
    </Editable>
  );
}
