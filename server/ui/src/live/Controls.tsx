import { Play, Square, StepForward } from "lucide-react";
import { answer, api } from "../api/client";
import { apply } from "../draft/apply";
import { isProvisional } from "../draft/ids";
import { isChanged, useDraft } from "../draft/store";
import { Button } from "../kit/Button";
import { attempt } from "../kit/notices";
import { useMay } from "../session/session";

export type Command = "start" | "stop" | "run-once";

/**
 * Starts, stops or triggers parts, or with the id "" the whole flow. Anything but a stop applies
 * the draft first, which may change ids, so they are asked for afterwards.
 */
export function command(verb: Command, targets: () => string[]): void {
  attempt(async () => {
    if (verb !== "stop" && !(await apply())) return;
    const { path } = useDraft.getState();
    for (const target of targets().filter((id) => !isProvisional(id))) {
      await answer(api.POST(`/api/v1/tenants/{tenant}/flows/{flow}/${verb}`, { params: { path, query: target ? { target } : {} } }));
    }
  });
}

export function Controls({ targets, once }: { targets: () => string[]; once?: boolean }) {
  const changed = useDraft(isChanged);
  if (!useMay("editor")) return null;
  const first = changed ? "Applies your changes first" : undefined;
  return (
    <div className="row">
      <Button icon={Play} title={first} onClick={() => command("start", targets)}>
        Start
      </Button>
      <Button icon={Square} onClick={() => command("stop", targets)}>
        Stop
      </Button>
      {once && (
        <Button icon={StepForward} title={first} onClick={() => command("run-once", targets)}>
          Run once
        </Button>
      )}
    </div>
  );
}
