// Field lists, in which operations take their arguments and give their answers.

import { answers, fetchAnswer, host, type Data } from "./host";

export type Field = Data | number | Field[];

export function writeFields(fields: Field[]): Uint8Array {
  let size = 0;
  const parts = fields.map((field) => {
    const part = typeof field === "string" ? host.encode(field) : Array.isArray(field) ? writeFields(field) : field;
    size += 4 + (typeof part === "number" ? 8 : part.length);
    return part;
  });
  const bytes = new Uint8Array(size);
  const view = new DataView(bytes.buffer);
  let at = 0;
  for (const part of parts) {
    const length = typeof part === "number" ? 8 : part.length;
    view.setUint32(at, length, true);
    if (typeof part === "number") {
      view.setBigInt64(at + 4, BigInt(part), true);
    } else {
      bytes.set(part, at + 4);
    }
    at += 4 + length;
  }
  return bytes;
}

export class FieldReader {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Takes a copy of the host's answer of the given length. */
  static ofAnswer(length: number): FieldReader {
    const bytes = fetchAnswer(length);
    return new FieldReader(bytes === answers ? bytes.slice(0, length) : bytes);
  }

  more(): boolean {
    return this.#at < this.#bytes.length;
  }

  /** Moves past a field and gives its start. */
  #next(): number {
    const start = this.#at + 4;
    this.#at = start + this.#view.getUint32(this.#at, true);
    return start;
  }

  text(): string {
    return host.decode(this.#bytes, this.#next(), this.#at);
  }

  bytes(): Uint8Array {
    return this.#bytes.subarray(this.#next(), this.#at);
  }

  integer(): number {
    return Number(this.#view.getBigInt64(this.#next(), true));
  }

  list(): FieldReader {
    return new FieldReader(this.bytes());
  }

  /** Reads the rest as alternating keys and values. */
  dictionary(): Dictionary {
    const entries = newDictionary();
    while (this.more()) {
      entries[this.text()] = this.text();
    }
    return entries;
  }
}

export function call(operation: string, ...parameters: Field[]): FieldReader {
  return FieldReader.ofAnswer(host.call(operation, writeFields(parameters), answers));
}

export type Dictionary = Record<string, string>;

/** Has the `get` that NiFi's scripts expect, and nothing of Object's, so that any key is safe. */
const dictionaryMethods = Object.create(null, {
  get: {
    writable: true,
    value(this: Dictionary, key: string) {
      return Object.hasOwn(this, key) ? this[key] : null;
    },
  },
  [Symbol.toPrimitive]: {
    value(this: Dictionary) {
      return JSON.stringify(this);
    },
  },
}) as object;

export function newDictionary(): Dictionary {
  return Object.create(dictionaryMethods) as Dictionary;
}

/** Lists a Map or an object. */
export function entriesOf(collection: object): [string, unknown][] {
  return collection instanceof Map ? [...(collection as Map<string, unknown>)] : Object.entries(collection);
}
