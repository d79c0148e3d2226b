import { useMemo, useState } from "react";
import type { DraftGroup } from "../api/schema";
import { allGroups, boxes, connectionName, ends, nameOf } from "../draft/model";
import { keyOf } from "../draft/selection";
import { select, useDraft } from "../draft/store";
import { flowHref } from "../flows/places";
import { Failure } from "../kit/Failure";
import { moment, plural } from "../kit/format";
import { Tabs } from "../kit/Tabs";
import { bulletinTone } from "../live/State";
import { useLive } from "../live/store";
import { GroupSettings } from "./GroupPanel";
import { Heading } from "./parts";

const tabs = ["Overview", "Settings"] as const;
const notesShown = 100;

interface Whereabouts {
  name: string;
  href: string;
  key?: string;
}

/** Says where to find each part in a group and below it. */
function locate(top: DraftGroup): Map<string, Whereabouts> {
  return new Map(
    allGroups(top).flatMap((group): [string, Whereabouts][] => {
      const href = flowHref("canvas", group.id);
      const known = ends(group);
      return [
        ...(group.connections ?? []).map((link): [string, Whereabouts] => [
          link.id,
          { name: connectionName(group, link, known), href, key: keyOf.connection(link.id) },
        ]),
        ...(group.services ?? []).map((part): [string, Whereabouts] => [
          part.id,
          { name: nameOf(part), href: flowHref("services", part.id) },
        ]),
        ...boxes(group).map(({ part }): [string, Whereabouts] => [part.id, { name: nameOf(part), href, key: keyOf.box(part.id) }]),
      ];
    }),
  );
}

/** What needs attention in the open group, and its settings. */
export function Overview({ group }: { group: DraftGroup }) {
  const flowName = useDraft((state) => state.path.flow);
  const [tab, setTab] = useState<(typeof tabs)[number]>("Overview");
  return (
    <>
      <Heading title={group.id ? nameOf(group) : flowName} subtitle={group.comments} />
      <Tabs tabs={tabs} current={tab} onChange={setTab} />
      {tab === "Overview" ? <Attention group={group} /> : <GroupSettings group={group} />}
    </>
  );
}

function Attention({ group }: { group: DraftGroup }) {
  const review = useDraft((state) => state.review);
  const reviewError = useDraft((state) => state.reviewError);
  const status = useLive((live) => live.status);
  const places = useMemo(() => locate(group), [group]);
  const findings = review.findings
    .filter(({ id }) => id === group.id || places.has(id))
    .toSorted((a, b) => Number(a.warning ?? false) - Number(b.warning ?? false));
  const bulletins = [...(status?.nodes ?? []), ...(status?.services ?? [])]
    .flatMap(({ id, bulletins = [] }) => (places.has(id) ? bulletins.map((bulletin) => ({ id, ...bulletin })) : []))
    .sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
  const link = (id: string) => {
    const place = places.get(id);
    return (
      place && (
        <a href={place.href} onClick={() => select(place.key ? [place.key] : [])}>
          {place.name}:{" "}
        </a>
      )
    );
  };
  return (
    <div className="stack tight">
      <Failure error={reviewError} />
      {findings.length > 0 && <h3>{plural(findings.length, "problem")}</h3>}
      {findings.slice(0, notesShown).map(({ id, message, warning }, index) => (
        <p key={index} className={warning ? "note warn" : "note bad"}>
          {link(id)}
          {message}
        </p>
      ))}
      {bulletins.length > 0 && <h3>Bulletins</h3>}
      {bulletins.slice(0, notesShown).map((bulletin, index) => (
        <p key={index} className={`note ${bulletinTone([bulletin])}`}>
          <span className="muted">{moment(bulletin.time)}</span> {link(bulletin.id)}
          {bulletin.message}
        </p>
      ))}
      {findings.length + bulletins.length === 0 && (
        <p className="muted">No problems and no bulletins. Select something to see and edit it.</p>
      )}
    </div>
  );
}
