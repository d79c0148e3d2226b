// ScriptedLookupService.

import { ValueKind } from "./abi";
import { context, log } from "./context";
import { FieldReader, writeFields, type Dictionary, type Field } from "./fields";
import { answers, asText, host } from "./host";
import { toJSON } from "./json";
import { finishJobs, Problem, settle, type Script } from "./script";

interface LookupService {
  lookup?: (coordinates: Dictionary) => unknown;
  getRequiredKeys?: () => Iterable<unknown>;
  setLogger?: (logger: typeof log) => unknown;
  initialize?: (settings: typeof context) => unknown;
  onEnabled?: (settings: typeof context) => unknown;
}

/** Follows the script, where it sees the script's own variables. */
const findService = `
;return typeof lookupService !== "undefined" ? lookupService : typeof lookup !== "undefined" ?
  { lookup, getRequiredKeys: () => typeof requiredKeys !== "undefined" ? requiredKeys : [] } : null`;

const noService = "the script must define a function lookup(coordinates), or an object lookupService that has one";

export function checkLookup(script: Script): void {
  script.compile();
  if (!script.source.includes("lookup")) {
    throw new Problem(noService);
  }
}

export function startLookup(script: Script): () => void {
  const service = script.compile("", script.source + findService)() as LookupService | null | undefined;
  if (typeof service?.lookup !== "function") {
    throw new Problem(noService);
  }
  service.setLogger?.(log);
  settle(service.initialize?.(context));
  settle(service.onEnabled?.(context));
  finishJobs();
  host.reply(writeFields(Array.from(service.getRequiredKeys?.() ?? [], asText)));

  const lookup = service.lookup.bind(service);
  return () => {
    answerLookups(lookup);
  };
}

/** Answers the batch that the host has for a service. */
export function answerLookups(lookup: (coordinates: Dictionary) => unknown): void {
  const results: Field[] = [];
  for (const batch = FieldReader.ofAnswer(host.result(answers)); batch.more(); ) {
    const found = settle(lookup(batch.list().dictionary()));
    if (found === null || found === undefined) {
      results.push(ValueKind.missing, "");
    } else if (typeof found === "string") {
      results.push(ValueKind.text, asText(found));
    } else {
      results.push(ValueKind.json, toJSON(found));
    }
  }
  finishJobs();
  host.reply(writeFields(results));
}
