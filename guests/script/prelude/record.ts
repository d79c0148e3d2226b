// The `record` of a script. It looks like a plain object, but decodes only the fields
// that are read and reports only those that changed, so the rest cost nothing and stay exact.

import { host } from "./host";
import { exactNumber, parse, parseExact, toJSON } from "./json";

/** One answer of records.fields. */
export interface Batch {
  bytes: Uint8Array;
  view: DataView;
}

/** The place of each field among a record's values. */
export type Shape = Map<string, number>;

const removed = Symbol("removed");
const quote = 0x22;
const nine = 0x39;

function decode(text: string): unknown {
  const first = text.charCodeAt(0);
  if (first === quote) {
    return parse(text);
  }
  return first <= nine ? exactNumber(text) : parseExact(text);
}

export class Fields {
  /** What was read or set. */
  #known: Map<string, unknown> | undefined;
  #assigned: Set<string> | undefined;

  constructor(
    readonly batch: Batch,
    readonly index: number,
    readonly shape: Shape,
    /** Where its values start in the batch. */
    readonly start: number,
  ) {}

  #original(name: string): string | undefined {
    let place = this.shape.get(name);
    if (place === undefined) {
      return undefined;
    }
    const { bytes, view } = this.batch;
    let at = this.start;
    while (place-- > 0) {
      at += 4 + view.getUint32(at, true);
    }
    return host.decode(bytes, at + 4, at + 4 + view.getUint32(at, true));
  }

  /** Gives undefined only for a field that is not there. */
  get(name: string): unknown {
    const known = (this.#known ??= new Map<string, unknown>());
    let value = known.get(name);
    if (value === undefined) {
      const text = this.#original(name);
      if (text !== undefined) {
        known.set(name, (value = decode(text)));
      }
    }
    return value === removed ? undefined : value;
  }

  set(name: string, value: unknown): void {
    (this.#known ??= new Map()).set(name, value ?? null);
    (this.#assigned ??= new Set()).add(name);
  }

  has(name: string): boolean {
    return this.#assigned?.has(name) ? this.#known?.get(name) !== removed : this.shape.has(name);
  }

  names(): string[] {
    const names = [...this.shape.keys()];
    return this.#assigned ? [...new Set([...names, ...this.#assigned])].filter((name) => this.has(name)) : names;
  }

  /** Gives a field's JSON as it was read, if the value is still what was read from it. */
  unchanged(name: string, value: unknown): string | undefined {
    if (this.#assigned?.has(name) || this.#known?.get(name) !== value) {
      return undefined;
    }
    const text = this.#original(name);
    if (typeof value !== "object" || text === undefined) {
      return text;
    }
    const now = toJSON(value);
    return now === text || now === toJSON(parseExact(text)) ? text : undefined;
  }

  /** Gives the fields to set as JSON, and adds the names to remove. */
  changes(removals: string[]): string {
    let members = "";
    this.#known?.forEach((value, name) => {
      if (value === removed) {
        removals.push(name);
      } else if (this.#assigned?.has(name) || (typeof value === "object" && this.unchanged(name, value) === undefined)) {
        members += `${members && ","}${toJSON(name)}:${toJSON(value)}`;
      }
    });
    return members && `{${members}}`;
  }
}

type Plain = Record<string, unknown>;

function converted<T>(convert: (value: unknown) => T) {
  return function (this: Plain, name: string): T | null {
    const value = methods.getValue.call(this, name);
    return value === null ? null : convert(value);
  };
}

/** NiFi's. A field of the same name hides one. */
const methods = {
  getValue(this: Plain, name: string): unknown {
    return Object.hasOwn(this, name) ? this[name] : null;
  },
  setValue(this: Plain, name: string, value: unknown): void {
    this[name] = value;
  },
  toMap(this: Plain): Plain {
    return { ...this };
  },
  toString(this: Plain): string {
    return toJSON(this);
  },
};

const inherited = {
  ...methods,
  getAsString: converted(String),
  getAsInt: converted((value) => Math.trunc(Number(value))),
  getAsLong: converted((value) => (typeof value === "bigint" ? value : Math.trunc(Number(value)))),
  getAsDouble: converted(Number),
  getAsBoolean: converted((value) => String(value).toLowerCase() === "true"),
};

const fieldsKey = Symbol("fields");

const traps: ProxyHandler<Fields> = {
  get(fields, name) {
    const value = typeof name === "string" ? fields.get(name) : name === fieldsKey ? fields : undefined;
    return value === undefined ? (Reflect.get(inherited, name) as unknown) : value;
  },
  set(fields, name: string, value) {
    fields.set(name, value);
    return true;
  },
  defineProperty(fields, name: string, { value }) {
    fields.set(name, value);
    return true;
  },
  deleteProperty(fields, name: string) {
    fields.set(name, removed);
    return true;
  },
  has: (fields, name: string) => fields.has(name),
  ownKeys: (fields) => fields.names(),
  getOwnPropertyDescriptor: (fields, name: string) =>
    fields.has(name) ? { value: fields.get(name), writable: true, enumerable: true, configurable: true } : undefined,
  getPrototypeOf: () => Object.prototype,
};

export function asRecord(fields: Fields): object {
  return new Proxy(fields, traps);
}

export function fieldsOf(record: object): Fields | undefined {
  return (record as { [fieldsKey]?: Fields })[fieldsKey];
}
