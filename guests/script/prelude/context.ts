// What every script has: its properties and the log.

import { Level } from "./abi";
import { call, entriesOf, newDictionary, type Dictionary } from "./fields";
import { FlowFile } from "./flowfile";
import { answers, asText, host, optionalText } from "./host";
import { stateManager } from "./state";

/** The FlowFile that a property is evaluated against when the script names none. */
export const implied: { file: FlowFile | null } = { file: null };

class PropertyValue {
  readonly #read: () => string | null;
  readonly #name: string;

  constructor(name: string, read = () => readProperty(name, implied.file)) {
    this.#name = name;
    this.#read = read;
  }

  evaluateAttributeExpressions(file: FlowFile | null = implied.file, extra?: object): PropertyValue {
    const value = extra
      ? call("property.with", this.#name, file ? FlowFile.handleOf(file) : 0, ...entriesOf(extra).flat().map(asText)).text()
      : readProperty(this.#name, file);
    return new PropertyValue(this.#name, () => value);
  }

  getValue(): string | null {
    return this.#read();
  }

  get value(): string | null {
    return this.#read();
  }

  isSet(): boolean {
    return this.#read() !== null;
  }

  asInteger(): number | null {
    return this.#convert("a whole number", (text) => (Number.isSafeInteger(Number(text)) ? Number(text) : undefined));
  }

  asLong(): number | null {
    return this.asInteger();
  }

  asDouble(): number | null {
    return this.#convert("a number", (text) => (Number.isNaN(Number(text)) ? undefined : Number(text)));
  }

  asBoolean(): boolean | null {
    return this.#convert("true or false", (text) => (/^(true|false)$/i.test(text) ? text.length === "true".length : undefined));
  }

  #convert<T>(kind: string, convert: (text: string) => T | undefined): T | null {
    const text = this.#read()?.trim();
    const value = text ? convert(text) : null;
    if (value === undefined) {
      throw new TypeError(`the property ${this.#name} is not ${kind}`);
    }
    return value;
  }

  toString(): string {
    return this.#read() ?? "";
  }

  toJSON(): string | null {
    return this.#read();
  }
}

function readProperty(name: string, file: FlowFile | null): string | null {
  return optionalText(host.property(name, file ? FlowFile.handleOf(file) : 0, answers));
}

export function dynamicNames(): string[] {
  const names = [];
  for (const answer = call("context.dynamic"); answer.more(); ) {
    names.push(answer.text());
  }
  return names;
}

export const context = {
  getProperty: (name: string) => new PropertyValue(asText(name)),
  getProperties(): Dictionary {
    const all = newDictionary();
    for (const name of dynamicNames()) {
      all[name] = readProperty(name, implied.file) ?? "";
    }
    return all;
  },
  evaluate: (expression: string, file: FlowFile | null = implied.file) =>
    call("expression.eval", asText(expression), file ? FlowFile.handleOf(file) : 0).text(),
  getIdentifier: () => call("context.id").text(),
  hasConnection: (relationship: unknown) => call("context.connected", asText(relationship)).integer() !== 0,
  yield(): void {
    host.yield();
  },
  getStateManager: () => stateManager,
  stateManager,
};

function show(value: unknown): string {
  const isPlain = Array.isArray(value) || (value instanceof Object && value.toString === Object.prototype.toString);
  try {
    return isPlain ? JSON.stringify(value) : String(value);
  } catch {
    return Object.prototype.toString.call(value); // it contains itself
  }
}

/** Fills each "{}" with a value, and adds the values that are left. */
function logAt(level: number) {
  return (message: unknown, ...rest: unknown[]): void => {
    const pattern = show(message);
    const values = Array.isArray(rest[0]) && pattern.includes("{}") ? [...(rest[0] as unknown[]), ...rest.slice(1)] : rest;
    const filled = pattern.replaceAll("{}", () => (values.length > 0 ? show(values.shift()) : "{}"));
    host.log(level, asText([filled, ...values.map(show)].join(" ")));
  };
}

export const log = { trace: logAt(Level.trace), debug: logAt(Level.debug), info: logAt(Level.info), warn: logAt(Level.warn), error: logAt(Level.error) };
