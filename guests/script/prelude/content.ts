// Streams over the content of FlowFiles.

import { call } from "./fields";
import { asText, concatenate, host, type Data } from "./host";
import { parseExact, toJSON } from "./json";

const chunkBytes = 256 << 10;

/** Refuses malformed UTF-8, which would otherwise be written back damaged. */
function decodeStrictly(bytes: Uint8Array): string {
  const text = host.decode(bytes, 0, bytes.length);
  // In QuickJS, replace finds a character far faster than includes or indexOf.
  if (text.replace("\uFFFD", "").length < text.length || !text.isWellFormed()) {
    const again = host.encode(text.toWellFormed());
    if (again.length !== bytes.length || again.some((byte, at) => byte !== bytes[at])) {
      throw new TypeError('the content is not UTF-8; name its character set, as in text("ISO-8859-1"), or use bytes()');
    }
  }
  return text;
}

function withoutMark(text: string): string {
  return text.startsWith("\uFEFF") ? text.slice(1) : text;
}

export abstract class Content {
  abstract bytes(): Uint8Array;

  text(charset = "UTF-8"): string {
    const bytes = this.bytes();
    return withoutMark(charset === "UTF-8" || /^utf-?8$/i.test(charset) ? decodeStrictly(bytes) : call("text.decode", charset, bytes).text());
  }

  json(): unknown {
    return parseExact(this.text());
  }

  toString(): string {
    return this.text();
  }
}

export class InputStream extends Content {
  readonly #file: () => number;
  #offset = 0;

  /** The handle is asked for each time, as it may have become stale. */
  constructor(file: () => number) {
    super();
    this.#file = file;
  }

  /** Gives up to so many bytes, or null at the end. */
  read(most = chunkBytes): Uint8Array | null {
    const file = this.#file();
    const length = Math.min(most, host.size(file) - this.#offset);
    if (length <= 0) {
      return null;
    }
    const bytes = new Uint8Array(length);
    this.#offset += host.read(file, this.#offset, bytes);
    return bytes;
  }

  bytes(): Uint8Array {
    return this.read(Infinity) ?? new Uint8Array(0);
  }

  /** Yields lines of UTF-8 without their LF or CR LF. */
  *lines(): Generator<string> {
    let unfinished: Uint8Array[] = [];
    let atStart = this.#offset === 0;
    for (let chunk: Uint8Array | null | undefined; chunk !== null; ) {
      chunk = this.read();
      const end = chunk ? chunk.lastIndexOf(0x0a) + 1 : 0;
      if (chunk && end === 0) {
        unfinished.push(chunk);
        continue;
      }
      const text = decodeStrictly(concatenate(chunk ? [...unfinished, chunk.subarray(0, end)] : unfinished));
      const lines = (atStart ? withoutMark(text) : text).split("\n");
      if (lines.at(-1) === "") {
        lines.pop();
      }
      for (const line of lines) {
        yield line.endsWith("\r") ? line.slice(0, -1) : line;
      }
      unfinished = chunk ? [chunk.subarray(end)] : [];
      atStart = false;
    }
  }

  close(): void {
    // Nothing is held open; NiFi's scripts call this.
  }
}

/** Bytes stay as they are, text is encoded, and anything else becomes JSON. */
export function asData(value: unknown, charset?: string): Data {
  if (value instanceof Content) {
    return value.bytes();
  }
  if (ArrayBuffer.isView(value)) {
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  if (value instanceof ArrayBuffer) {
    return new Uint8Array(value);
  }
  if (value instanceof Promise) {
    throw new TypeError("a promise cannot be written; await it first");
  }
  const text = typeof value === "string" ? asText(value) : toJSON(value);
  return charset === undefined ? text : call("text.encode", charset, text).bytes();
}

/**
 * Collects new content aside, so that a FlowFile is whole after a callback has
 * thrown. What does not fit in a chunk goes to a scratch FlowFile.
 */
export class OutputStream {
  #text: string[] | null = [];
  #textLength = 0;
  #scratch = 0;

  get isUnused(): boolean {
    return !this.#scratch && !this.#text?.length;
  }

  write(value: unknown, charset?: string): void {
    if (!this.#text) {
      throw new Error("the stream can be used only inside its callback");
    }
    if (value instanceof InputStream) {
      for (let chunk; (chunk = value.read()); ) {
        this.write(chunk);
      }
      return;
    }
    const data = asData(value, charset);
    if (typeof data !== "string") {
      host.write(this.#spill(), data);
    } else if (this.#text.push(data) > chunkBytes / 64 || (this.#textLength += data.length) > chunkBytes) {
      this.#spill();
    }
  }

  #spill(): number {
    this.#scratch ||= host.create(0);
    if (this.#text?.length) {
      host.write(this.#scratch, this.#text.join(""));
      this.#text = [];
      this.#textLength = 0;
    }
    return this.#scratch;
  }

  flush(): void {
    // As for close.
  }

  close(): void {
    // The content is complete when the callback returns; NiFi's scripts call this.
  }

  /** Replaces a FlowFile's content with what fill writes, or adds to it. */
  static fill(file: () => number, keep: boolean, fill: (output: OutputStream) => void): void {
    const output = new OutputStream();
    try {
      fill(output);
      const target = file();
      if (keep) {
        host.append(target, target, 0, host.size(target));
      }
      if (output.#scratch) {
        host.seal(output.#spill());
        host.append(target, output.#scratch, 0, host.size(output.#scratch));
      }
      host.write(target, output.#text?.join("") ?? "");
      host.seal(target);
    } finally {
      output.#text = null;
      if (output.#scratch) {
        host.remove(output.#scratch);
      }
    }
  }
}
