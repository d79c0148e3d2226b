// JSON that keeps every digit of its numbers.

const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => unknown };
/** The standard one, which rounds. */
export const parse = JSON.parse as (
  text: string,
  revive?: (key: string, value: unknown, context: { source?: string }) => unknown,
) => unknown;

/** A fraction with more digits than a number holds. Arithmetic on it is a number's. */
export class Decimal {
  readonly #digits: string;

  constructor(digits: string) {
    this.#digits = digits;
  }

  valueOf(): number {
    return Number(this.#digits);
  }

  toFixed(places?: number): string {
    return this.valueOf().toFixed(places);
  }

  toString(): string {
    return this.#digits;
  }

  toJSON(): unknown {
    return rawJSON(this.#digits);
  }
}

Object.defineProperty(BigInt.prototype, "toJSON", {
  writable: true,
  configurable: true,
  value(this: bigint) {
    return rawJSON(String(this));
  },
});

// Either would otherwise be written as {}.
Object.defineProperty(Map.prototype, "toJSON", {
  writable: true,
  configurable: true,
  value(this: Map<string, unknown>) {
    return Object.fromEntries(this);
  },
});
Object.defineProperty(Set.prototype, "toJSON", {
  writable: true,
  configurable: true,
  value(this: Set<unknown>) {
    return [...this];
  },
});

/** A double holds any 15 digits, unless the exponent is extreme. */
const longNumber = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;

export function exactNumber(digits: string): number | bigint | Decimal {
  const number = Number(digits);
  if (digits.length < 5 || !longNumber.test(digits)) {
    return number;
  }
  if (/^-?\d+$/.test(digits)) {
    return Number.isSafeInteger(number) ? number : BigInt(digits);
  }
  return String(number) === digits.replace(/(\.\d*[1-9])0+$|\.0+$/, "$1") ? number : new Decimal(digits);
}

function revive(_key: string, value: unknown, { source }: { source?: string }): unknown {
  return typeof value === "number" && source !== undefined ? exactNumber(source) : value;
}

export function parseExact(text: string): unknown {
  return longNumber.test(text) ? parse(text, revive) : parse(text);
}

// Scripts parse content, change one field and write it back, which must not round the others.
JSON.parse = (text: unknown, reviver?: (key: string, value: unknown) => unknown): unknown =>
  typeof reviver === "function" ? parse(String(text), reviver) : parseExact(String(text));

export function toJSON(value: unknown): string {
  const text = JSON.stringify(value) as string | undefined;
  if (text === undefined) {
    throw new TypeError(`a value of the type ${typeof value} cannot be written as JSON`);
  }
  return text;
}
