// The host ABI of docs/abi.md, as glue.wat offers it, and its calling conventions.

import { Code, type Imports } from "./abi";

export type { Data } from "./abi";

interface Natives extends Imports {
  /** Reads UTF-8, with U+FFFD for what is malformed. The range is not checked. */
  decode: (bytes: Uint8Array, start: number, end: number) => string;
  encode(text: string): Uint8Array;
  evaluate(source: string, filename: string): unknown;
  /** Runs promise callbacks until there are none. */
  runJobs(): void;
  /** Traps, with this on standard error. */
  abort(report: string): never;

  // The prelude sets these, and the glue calls them. They must not return an object.
  enter: (step: number, type: number) => number;
  onRejected: (promise: object, reason: unknown) => void;
  onHandled: (promise: object) => void;
  /** Gives the source of a module. */
  onImport: (path: string) => string;
}

/** The exports, as glue.wat numbers them for `enter`. Work is a trigger or a batch of lookups. */
export const Step = { validate: 0, start: 1, work: 2, describe: 3 } as const;

export const host: Natives = Reflect.get(globalThis, "natives") as Natives;
Reflect.deleteProperty(globalThis, "natives");

const codeNames = ["not found", "invalid", "denied", "exists", "unavailable", "limit", "failed"];

/** A refusal by the host, with the name that docs/abi.md gives its code. */
export class HostError extends Error {
  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}

/** Where the host puts its answers. Each one overwrites the last. */
export const answers = new Uint8Array(16 << 10);

/** Gives the bytes that start with the answer of the given length, or throws the host's error. */
export function fetchAnswer(length: number): Uint8Array {
  if (length < 0) {
    throw new HostError(textAnswer(host.result(answers)), codeNames[-length - 1] ?? "failed");
  }
  if (length <= answers.length) {
    return answers;
  }
  const large = new Uint8Array(length);
  host.result(large);
  return large;
}

export function textAnswer(length: number): string {
  return host.decode(fetchAnswer(length), 0, length);
}

export function optionalText(length: number): string | null {
  return length === Code.notFound ? null : textAnswer(length);
}

/** Makes any value text that is valid as UTF-8. */
export function asText(value: unknown): string {
  return String(value).toWellFormed();
}

export function concatenate(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
