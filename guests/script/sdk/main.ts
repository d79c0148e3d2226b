// The prelude of a module that `weir build` makes: loads the program, and serves the ABI's exports.

import { log } from "../prelude/context";
import { asText, host, Step } from "../prelude/host";
import { answerLookups } from "../prelude/lookup";
import { finishJobs, isOutOfMemory, settle } from "../prelude/script";
import { crash, describe, messageOf } from "./errors";
import { exports } from "./exports";
import { endSession } from "./flowfile";
import { trigger } from "./session";
import { context } from "./settings";
import type { LookupService, Processor } from "./weir";

type Component = Processor | LookupService;

/** The program's source by path, which the build passes to the prelude. */
declare const files: Record<string, string>;

Object.assign(globalThis, { console: { ...log, log: log.info }, [Symbol.for("weir")]: exports });

host.onImport = (path) => {
  if (path === "weir") {
    return `export const {${Object.keys(exports).join()}} = globalThis[Symbol.for("weir")]`;
  }
  if (!Object.hasOwn(files, path)) {
    throw new ReferenceError(`cannot import ${path}. A module has only "weir" and its own files, as in "./name.js"; bundle a package into one`);
  }
  return files[path] as string;
};

function load(main: string): Component[] {
  try {
    const exported = [(settle(import(main)) as { default?: unknown }).default].flat();
    if (!exported.every((value) => value instanceof Object && "type" in value)) {
      throw new TypeError("the default export must be processor({…}), lookupService({…}) or an array of them");
    }
    // These make the same checks of a plain object.
    return (exported as Component[]).map((value) => ("lookup" in value ? exports.lookupService(value) : exports.processor(value)));
  } catch (error) {
    return crash(error);
  }
}

function work(component: Component): unknown {
  if (!("lookup" in component)) {
    return trigger(component);
  }
  answerLookups((coordinates) => component.lookup(coordinates, context));
  return undefined;
}

let components: Component[] | undefined;

host.enter = (step, type) => {
  const component = (components ??= load("main.js"))[type] as Component;
  try {
    if (step === Step.describe) {
      host.reply(JSON.stringify({ components })); // which leaves the functions out
    } else if (step === Step.work) {
      settle(work(component));
    } else {
      settle(step === Step.start ? component.start?.(context) : component.validate?.(context));
    }
    finishJobs();
    return 0;
  } catch (error) {
    if (isOutOfMemory(error)) {
      throw error; // the trap names the limit, and the instance is replaced
    }
    if (step === Step.describe) {
      crash(error);
    }
    // What validate throws on purpose is for the author of the flow.
    host.reply(asText(step === Step.validate && error instanceof Error && error.name === "Error" ? messageOf(error) : describe(error)));
    return 1;
  } finally {
    endSession();
  }
};
