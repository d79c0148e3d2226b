// Compiles the user's script, and describes its errors.

import { answers, host, HostError, optionalText } from "./host";

const filename = "script";
const scriptFrame = /\bscript:(\d+):\d+/;
const portingAdvice = "docs/porting-scripts.md shows how to port it";

export type Compiled = (...parameters: unknown[]) => unknown;

function setting(name: string): string {
  return optionalText(host.property(name, 0, answers)) ?? "";
}

/** A mistake whose message is complete. */
export class Problem extends Error {}

export class Script {
  // A "#!" line is a comment only at the very start of a program.
  readonly source = setting("Script Body").replace(/^\uFEFF/, "").replace(/^#!/, "//");
  /** Names the script's property, which puts a problem on that line of the flow. */
  readonly #label = setting("Script File") ? `Script File ${setting("Script File")}` : "Script Body";

  /** Makes a function of the script, or of a variant with the same lines. */
  compile(parameters = "", body = this.source): Compiled {
    let compiled: unknown;
    try {
      compiled = host.evaluate(`(function (${parameters}) {${body}\n})`, filename);
    } catch (error) {
      throw isOutOfMemory(error) ? error : new Problem(this.describe(error) + this.#syntaxAdvice());
    }
    if (typeof compiled !== "function") {
      throw new Problem(`${this.#label}: SyntaxError: its braces do not match`);
    }
    return compiled as Compiled;
  }

  #syntaxAdvice(): string {
    if (/^\s*(def \w|from [\w.]+ import |import (static )?(org|java|javax|groovy|json|sys|os|re)\b)/m.test(this.source)) {
      return `. This looks like Groovy or Python, but Weir runs only JavaScript; ${portingAdvice}`;
    }
    return /^\s*(import|export)\s/m.test(this.source) ? ". A script cannot import or export; bundle its libraries into it" : "";
  }

  /** Gives one line of text for whatever the script threw. */
  describe(error: unknown): string {
    if (error instanceof Problem) {
      return error.message;
    }
    if (!(error instanceof Error)) {
      return `${this.#label} threw ${typeof error === "string" ? error : JSON.stringify(error)}`;
    }
    const line = scriptFrame.exec(error.stack ?? "")?.[1];
    // What is left open is noticed only past the end.
    const place = line ? `, line ${Math.min(Number(line), this.source.trimEnd().split("\n").length)}` : "";
    if (error instanceof HostError && !line) {
      return error.message;
    }
    return `${this.#label}${place}: ${explain(error).replace(/\s*\n\s*/g, " ")}`;
  }
}

function explain(error: Error): string {
  const text = `${error.name}: ${error.message}`;
  if (error instanceof RangeError && error.message.startsWith("Maximum call stack")) {
    return "stack overflow: calls are nested too deeply";
  }
  return /^ReferenceError: (Java|Packages|java|org) is not/.test(text) ? `${text}. There are no Java classes; ${portingAdvice}` : text;
}

/** QuickJS throws null when it has no room even for an error. */
export function isOutOfMemory(error: unknown): boolean {
  return error === null || (error instanceof Error && error.name === "InternalError" && error.message === "out of memory");
}

const unhandled = new Map<object, unknown>();
host.onRejected = (promise, reason) => void unhandled.set(promise, reason);
host.onHandled = (promise) => void unhandled.delete(promise);

/** Finishes what the script left to promises, and throws what nobody caught. */
export function finishJobs(): void {
  host.runJobs();
  if (unhandled.size > 0) {
    const [reason] = unhandled.values();
    unhandled.clear();
    throw reason;
  }
}

/** Gives a value, or the one that a promise comes to. */
export function settle(value: unknown): unknown {
  if (!(value instanceof Promise)) {
    return value;
  }
  const outcome: unknown[] = [];
  void value.then((result) => outcome.push(result));
  finishJobs();
  if (outcome.length === 0) {
    throw new Error("its promise never settles");
  }
  return outcome[0];
}
