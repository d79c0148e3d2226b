import {
  Ban,
  CircleDashed,
  CirclePause,
  CirclePlay,
  Gauge,
  Hourglass,
  type LucideIcon,
  OctagonAlert,
  Square,
  TriangleAlert,
} from "lucide-react";
import type { Bulletin, NodeState, ServiceState } from "../api/schema";
import { duration, moment } from "../kit/format";
import { useLive } from "./store";

interface Look {
  text: string;
  tone: string;
  icon: LucideIcon;
}

const unapplied: Look = { text: "Not applied", tone: "accent", icon: CircleDashed };

const looks: Record<NodeState | ServiceState, Look> = {
  working: { text: "Working", tone: "good", icon: CirclePlay },
  idle: { text: "Running", tone: "good", icon: CirclePlay },
  stopped: { text: "Stopped", tone: "plain", icon: Square },
  disabled: { text: "Disabled", tone: "plain", icon: Ban },
  invalid: { text: "Invalid", tone: "bad", icon: TriangleAlert },
  yielded: { text: "Yielded", tone: "warn", icon: CirclePause },
  penalized: { text: "Input penalized", tone: "warn", icon: Hourglass },
  backPressured: { text: "Back pressure", tone: "warn", icon: Gauge },
  held: { text: "Held", tone: "bad", icon: OctagonAlert },
  enabled: { text: "Enabled", tone: "good", icon: CirclePlay },
  enabling: { text: "Enabling", tone: "warn", icon: Hourglass },
};

export function lookOf(state: NodeState | ServiceState | undefined): Look {
  return state ? looks[state] : unapplied;
}

/** The state of a node or a service, and how long it is due to last. */
export function State({ status }: { status?: { state: NodeState | ServiceState; until?: string; reason?: string } }) {
  const { text, tone, icon: Icon } = lookOf(status?.state);
  return (
    <span className={`chip ${tone}`} title={status?.reason}>
      <Icon size={12} />
      {status?.state === "idle" && status.until ? "Next in" : text} {status?.until && <Countdown until={status.until} />}
    </span>
  );
}

export function Countdown({ until }: { until: string }) {
  const now = useLive((live) => live.time);
  return <time dateTime={until}>{duration(Date.parse(until) - now)}</time>;
}

export function bulletinTone(bulletins: Bulletin[]): string {
  return bulletins.some(({ level }) => level === "error") ? "bad" : bulletins.some(({ level }) => level === "warn") ? "warn" : "plain";
}

export function Bulletins({ bulletins = [] }: { bulletins?: Bulletin[] }) {
  return bulletins.toReversed().map((bulletin, index) => (
    <p key={index} className={`note ${bulletinTone([bulletin])}`}>
      <span className="muted">{moment(bulletin.time)}</span> {bulletin.message}
    </p>
  ));
}
