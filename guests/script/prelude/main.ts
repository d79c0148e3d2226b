// The prelude: runs in each instance before the user's script, and serves the ABI's exports.

import { context, dynamicNames, log } from "./context";
import { endSession } from "./flowfile";
import { asText, host, Step } from "./host";
import { http } from "./http";
import { checkLookup, startLookup } from "./lookup";
import { isOutOfMemory, Script } from "./script";
import { executeScript, sessionNames } from "./session";
import { Scope, state } from "./state";
import { transformRecords } from "./transform";

interface Component {
  /** Its own global variables. */
  names: object;
  /** Compiles the script without running it. */
  check(script: Script): unknown;
  /** Gives what answers a trigger or a batch of lookups. */
  start(script: Script): () => void;
}

/** In the order of components.go. */
const components: Component[] = [
  { names: { ...sessionNames, state, Scope }, check: executeScript, start: executeScript },
  { names: { state }, check: transformRecords, start: transformRecords },
  { names: {}, check: checkLookup, start: startLookup },
];

/** The descriptors of components.go, which the build passes to the prelude. */
declare const manifest: () => object;

function defineGlobals(component: Component): void {
  Object.assign(globalThis, { context, log, http, console: { ...log, log: log.info } }, component.names);
  for (const name of dynamicNames()) {
    if (!(name in globalThis)) {
      Reflect.set(globalThis, name, context.getProperty(name));
    }
  }
}

let running: { script: Script; work?: () => void } | undefined;

host.onImport = (path) => {
  throw new ReferenceError(`a script cannot import ${path}; bundle its libraries into it`);
};

host.enter = (step, type) => {
  if (step === Step.describe) {
    host.reply(JSON.stringify(manifest()));
    return 0;
  }
  const component = components[type] as Component;
  if (step === Step.start || !running) {
    running = { script: new Script() };
  }
  const { script, work } = running;
  try {
    if (step === Step.validate) {
      component.check(script);
    } else if (step === Step.start) {
      defineGlobals(component);
      running.work = component.start(script);
    } else {
      work?.();
    }
    return 0;
  } catch (error) {
    if (isOutOfMemory(error)) {
      throw error; // the trap names the limit, and the instance is replaced
    }
    host.reply(asText(script.describe(error)));
    return 1;
  } finally {
    endSession();
  }
};
