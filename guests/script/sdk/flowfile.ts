import { Op } from "../prelude/abi";
import { asData, Content, InputStream, OutputStream } from "../prelude/content";
import { call, FieldReader, type Field } from "../prelude/fields";
import { answers, asText, host, optionalText } from "../prelude/host";
import { parseExact, toJSON } from "../prelude/json";
import { closeRecords, Pass } from "../prelude/pass";
import { lookupAll, property } from "./settings";
import type * as weir from "./weir";

const batchRecords = 512;
let currentSession = 0;

/** What `each` must clean up: FlowFiles that were made and not disposed of, and record readers. */
export const unfinished = { files: new Set<FlowFile>(), readers: new Set<number>(), hasRecords: false };

/** Makes every FlowFile stale, since the host will give their handles to others. */
export function endSession(): void {
  currentSession++;
  unfinished.files.clear();
  unfinished.readers.clear();
  unfinished.hasRecords = false;
}

export class FlowFile extends Content implements weir.FlowFile {
  readonly #session = currentSession;
  #open: number;
  /** Whether writing records has failed halfway. */
  #isDamaged = false;

  constructor(handle: number) {
    super();
    this.#open = handle;
  }

  static taken(handle: number): FlowFile | null {
    return handle ? new FlowFile(handle) : null;
  }

  static made(handle: number): FlowFile {
    const file = new FlowFile(handle);
    unfinished.files.add(file);
    return file;
  }

  static isOpen(file: FlowFile): boolean {
    return file.#open !== 0 && file.#session === currentSession;
  }

  static handleOf(file: unknown): number {
    if (!(file instanceof FlowFile)) {
      throw new TypeError(`a FlowFile was expected, not ${String(file)}`);
    }
    return file.#whole();
  }

  #handle(): number {
    if (!this.#open || this.#session !== currentSession) {
      throw new Error(this.#open ? "the FlowFile's session has ended" : "the FlowFile was already transferred or removed");
    }
    return this.#open;
  }

  /** Gives the handle for a use that would make a partial write its content. */
  #whole(): number {
    if (this.#isDamaged) {
      throw new Error("writing the FlowFile's records has failed; revert or remove it");
    }
    return this.#handle();
  }

  #release(): number {
    const handle = this.#handle();
    this.#open = 0;
    unfinished.files.delete(this);
    return handle;
  }

  #stream(): InputStream {
    return new InputStream(() => this.#handle());
  }

  get size(): number {
    return host.size(this.#handle());
  }

  bytes(): Uint8Array {
    const handle = this.#handle();
    const bytes = new Uint8Array(host.size(handle));
    host.read(handle, 0, bytes);
    return bytes;
  }

  lines(): Generator<string> {
    return this.#stream().lines();
  }

  *chunks(): Generator<Uint8Array> {
    for (let input = this.#stream(), chunk; (chunk = input.read()); ) {
      yield chunk;
    }
  }

  write(content: unknown, charset?: string): void {
    if (content instanceof FlowFile) {
      host.append(this.#whole(), content.#handle(), 0, content.size);
    } else if (content instanceof Iterator) {
      OutputStream.fill(
        () => this.#whole(),
        false,
        (output) => {
          for (const part of content as Iterable<unknown>) {
            output.write(part instanceof FlowFile ? part.#stream() : part, charset);
          }
        },
      );
    } else if (typeof content === "object" && content && Symbol.asyncIterator in content) {
      throw new TypeError("an async generator cannot be written; use a plain one");
    } else {
      host.write(this.#whole(), asData(content, charset));
    }
    host.seal(this.#handle());
  }

  attribute(key: string): string | null {
    return optionalText(host.attribute(this.#handle(), asText(key), answers));
  }

  attributes(): Record<string, string> {
    return { ...FieldReader.ofAnswer(host.attributes(this.#handle(), answers)).dictionary() };
  }

  setAttribute(key: string, value: unknown): void {
    if (value === null || value === undefined) {
      this.removeAttribute(key);
    } else {
      host.set_attribute(this.#handle(), asText(key), asText(value));
    }
  }

  removeAttribute(key: string): void {
    host.remove_attribute(this.#handle(), asText(key));
  }

  evaluate(expression: string): string {
    return call(Op.evaluate, asText(expression), this.#handle()).text();
  }

  property(name: string): string | null {
    return property(name, this.#handle());
  }

  lookup(name: string, coordinates: object): unknown {
    return this.lookupAll(name, [coordinates])[0];
  }

  lookupAll(name: string, batch: Iterable<object>): unknown[] {
    return lookupAll(name, batch, this.#handle());
  }

  *records(service: string): Generator {
    unfinished.hasRecords = true;
    const reader = call("records.reader", asText(service), this.#handle(), 0).integer();
    unfinished.readers.add(reader);
    try {
      while (this.#handle() && call("records.next", reader, batchRecords).integer() > 0) {
        for (const batch = call("records.json", reader); batch.more(); ) {
          yield parseExact(batch.text());
        }
      }
    } finally {
      if (this.#session === currentSession && (unfinished.readers.delete(reader) || this.#open)) {
        closeRecords(reader);
      }
    }
  }

  writeRecords(service: string, records: Iterable<object>): number {
    unfinished.hasRecords = true;
    const writer = call("records.writer", asText(service), this.#whole(), 0, 0).integer();
    this.#isDamaged = true;
    try {
      let pending: Field[] = [];
      let pendingText = 0;
      for (const record of records) {
        const text = toJSON(record);
        if (pending.push(-1, text, "") >= 3 * batchRecords || (pendingText += text.length) > 1 << 20) {
          call("records.put", writer, 0, ...pending);
          [pending, pendingText] = [[], 0];
        }
      }
      call("records.put", writer, 0, ...pending);
    } catch (error) {
      closeRecords(writer);
      throw error;
    }
    const finished = call("records.finish", writer);
    finished.integer();
    finished.integer();
    return this.#finishRecords(finished.dictionary());
  }

  mapRecords(reader: string, writer: string, change: (record: unknown, index: number) => unknown): number {
    unfinished.hasRecords = true;
    const pass = new Pass(this.#whole(), asText(reader), asText(writer));
    this.#isDamaged = true;
    try {
      return this.#finishRecords(pass.transform((record, index) => change(record, index as number), {}));
    } finally {
      pass.close();
    }
  }

  #finishRecords(attributes: Record<string, string>): number {
    this.#isDamaged = false;
    host.seal(this.#handle());
    for (const [key, value] of Object.entries(attributes)) {
      this.setAttribute(key, value);
    }
    return Number(attributes["record.count"]);
  }

  child(): FlowFile {
    return FlowFile.made(host.create(this.#handle()));
  }

  clone(offset = 0, length = -1): FlowFile {
    return FlowFile.made(host.clone(this.#whole(), offset, length));
  }

  transfer(relationship: unknown): void {
    if (typeof relationship !== "string" || !relationship) {
      throw new TypeError(`the name of a relationship was expected, not ${JSON.stringify(relationship)}`);
    }
    this.#whole();
    host.transfer(this.#release(), relationship);
  }

  requeue(): void {
    this.#whole();
    host.transfer(this.#release(), "");
  }

  skip(): void {
    host.skip(this.#release());
  }

  remove(): void {
    host.remove(this.#release());
  }

  hold(bin: string, order = 0): void {
    host.hold(this.#release(), asText(bin), order);
  }

  revert(): void {
    host.revert(this.#handle());
    this.#isDamaged = false;
  }

  penalize(milliseconds?: number): void {
    if (milliseconds === undefined) {
      host.penalize(this.#handle());
    } else {
      call(Op.penalizeFor, this.#handle(), Math.ceil(milliseconds));
    }
  }

  note(event: string, details = ""): void {
    call(Op.provenance, this.#handle(), asText(event), asText(details));
  }

  override toString(): string {
    return FlowFile.isOpen(this) ? `FlowFile ${this.attribute("uuid") ?? ""}` : "a FlowFile that is gone";
  }
}
