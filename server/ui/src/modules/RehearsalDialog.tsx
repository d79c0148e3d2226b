import { useCallback, useState } from "react";
import { answer, api } from "../api/client";
import type { Comparison, Difference, Trial } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Diff } from "../kit/Diff";
import { Failure, Problems } from "../kit/Failure";
import { plural, sentence } from "../kit/format";

const outcomes: Record<string, { text: string; tone: string }> = {
  same: { text: "same", tone: "good" },
  fixed: { text: "fixed", tone: "good" },
  different: { text: "different", tone: "warn" },
  unsure: { text: "unsure", tone: "warn" },
  crashes: { text: "crashes", tone: "bad" },
  stillCrashes: { text: "still crashes", tone: "bad" },
};

function Outcome({ outcome, count }: { outcome: string; count?: number }) {
  const { text, tone } = outcomes[outcome] ?? { text: outcome, tone: "plain" };
  return (
    <span className={`chip ${tone}`}>
      {count} {text}
    </span>
  );
}

/** Runs a version beside the current one on copies of queued FlowFiles, and shows how they differ. */
export function RehearsalDialog({
  path: { tenant, module },
  onSwap,
  onClose,
}: {
  path: { tenant: string; module: string };
  onSwap: () => void;
  onClose: () => void;
}) {
  const [wait, setWait] = useState("0s");
  const { data: rehearsal, error } = useQuery(
    useCallback(
      () =>
        answer(api.POST("/api/v1/tenants/{tenant}/modules/{module}/rehearse", { params: { path: { tenant, module }, query: { wait } } })),
      [tenant, module, wait],
    ),
  );
  const tried = Object.values(rehearsal?.outcomes ?? {}).some(Boolean);
  const broken = Object.entries(rehearsal?.broken ?? {});
  return (
    <Dialog
      title="Rehearsal"
      size="medium"
      onClose={onClose}
      action={{ label: "Swap in", disabled: !rehearsal || broken.length > 0, run: onSwap }}
    >
      <div className="stack report">
        <Failure error={error} />
        {!rehearsal && !error && <p className="muted">Both versions are running on copies, with the outside world blocked…</p>}
        {rehearsal?.matches && <p className="note good">Nothing speaks against the swap.</p>}
        {broken.map(([flow, problems]) => (
          <div key={flow} className="stack tight">
            <h3>It would break {flow}</h3>
            <Problems problems={problems} />
          </div>
        ))}
        {rehearsal && !tried && broken.length === 0 && (
          <div className="row">
            <p className="note plain spacer">No FlowFile was waiting, so nothing was compared.</p>
            {wait === "0s" && <Button onClick={() => setWait("30s")}>Watch for 30 seconds</Button>}
          </div>
        )}
        {rehearsal?.processors.map((comparison) => (
          <Processor key={`${comparison.flow}/${comparison.processor}`} comparison={comparison} />
        ))}
      </div>
    </Dialog>
  );
}

function Processor({ comparison }: { comparison: Comparison }) {
  const { flow, processor, skipped, incomplete, varying, trials } = comparison;
  return (
    <section className="stack tight">
      <div className="row">
        <strong className="clip spacer">
          {flow} / {processor}
        </strong>
        {Object.entries(comparison.outcomes).map(([outcome, count]) => (
          <Outcome key={outcome} outcome={outcome} count={count} />
        ))}
      </div>
      {incomplete && <p className="note warn">{sentence(incomplete)}</p>}
      {skipped > 0 && <p className="muted">Skipped {plural(skipped, "FlowFile")}.</p>}
      {varying && <p className="muted">Not compared, since they change from run to run: {varying.join(", ")}</p>}
      {trials.map((trial, index) => (
        <TrialCard key={index} trial={trial} />
      ))}
    </section>
  );
}

function asDiff({ kind, relationship, output, name, offset, current, candidate }: Difference): string {
  const where = [relationship, output && `#${output}`, kind, name, offset && `from byte ${offset}`].filter(Boolean).join(" ");
  const lines = (sign: string, text: string | null) => (text === null ? [] : text.split("\n").map((line) => `${sign} ${line}`));
  return [`@@ ${where}`, ...lines("-", current), ...lines("+", candidate)].join("\n");
}

function TrialCard({ trial }: { trial: Trial }) {
  const { filename, uuid, outcome, doubt, candidate, differences } = trial;
  return (
    <div className="stack tight">
      <div className="row">
        <Outcome outcome={outcome} />
        <span className="clip">{filename ?? uuid ?? "At the end"}</span>
      </div>
      {doubt && <p className="muted">{sentence(doubt)}</p>}
      {candidate.crash && <pre>{[candidate.crash, candidate.stack].join("\n")}</pre>}
      {differences && <Diff text={differences.map(asDiff).join("\n")} />}
    </div>
  );
}
