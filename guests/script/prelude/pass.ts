import { call, entriesOf, writeFields, type Field } from "./fields";
import { answers, asText, fetchAnswer, host } from "./host";
import { toJSON } from "./json";
import { asRecord, Fields, fieldsOf, type Batch, type Shape } from "./record";
import { finishJobs, settle, type Compiled } from "./script";

const batchRecords = 512;
const nothing = new Uint8Array(0);

/** Closes a reader or a writer, if there is one. It does not throw for one that a failure has closed. */
export function closeRecords(handle: number): void {
  if (handle) {
    host.call("records.close", writeFields([handle]), answers);
  }
}

/** Says in attributes why a FlowFile's records have failed. */
export function explainRecords(file: number, message: string): void {
  const line = /^line (\d+): /.exec(message)?.[1];
  host.set_attribute(file, "record.error.message", call("property.mask", message).text().slice(0, 2000).toWellFormed());
  if (line) {
    host.set_attribute(file, "record.error.line", line);
  } else {
    host.remove_attribute(file, "record.error.line");
  }
}

/** Takes a FlowFile's records from its reader, through the script, to its writer. */
export class Pass {
  readonly #file: number;
  #reader = 0;
  #writer = 0;
  #pending: Field[] = [];
  #pendingText = 0;
  read = 0;
  dropped = 0;
  /** Whether a failure now would be about the record that was read last. */
  inScript = false;

  /** The reader and the writer are those that two properties name. */
  constructor(
    file: number,
    readonly readerProperty: string,
    readonly writerProperty: string,
  ) {
    this.#file = file;
  }

  /** Gives the attributes to set. */
  transform(run: Compiled, attributes: object): Record<string, string> {
    this.#reader = call("records.reader", this.readerProperty, this.#file, 0).integer();
    for (let count; (count = call("records.next", this.#reader, batchRecords).integer()) > 0; ) {
      const bytes = this.#fetchBatch();
      const view = new DataView(bytes.buffer);
      const batch: Batch = { bytes, view };
      let shape: Shape = new Map();
      for (let index = 0, at = 0; index < count; index++) {
        const namesEnd = at + 4 + view.getUint32(at, true);
        if (namesEnd > at + 4) {
          shape = new Map((JSON.parse(host.decode(bytes, at + 4, namesEnd)) as string[]).map((name, place) => [name, place]));
        }
        at = namesEnd + 4 + view.getUint32(namesEnd, true);
        const fields = new Fields(batch, index, shape, namesEnd + 4);
        const record = asRecord(fields);
        this.inScript = true;
        const result = run(record, this.read++, attributes);
        this.#take(result === record ? undefined : settle(result), fields);
        this.inScript = false;
      }
      finishJobs();
      this.#flush();
    }
    const finished = call("records.finish", this.#openWriter(true));
    this.#writer = 0;
    finished.integer();
    finished.integer();
    return finished.dictionary();
  }

  close(): void {
    closeRecords(this.#writer);
    closeRecords(this.#reader);
  }

  /** The batch gets bytes of its own, since a script may keep a record. */
  #fetchBatch(): Uint8Array {
    const length = host.call("records.fields", writeFields([this.#reader]), answers);
    const bytes = fetchAnswer(length);
    return bytes === answers ? bytes.slice(0, length) : bytes;
  }

  #take(result: unknown, input: Fields): void {
    if (result === undefined) {
      this.#putChanged(input);
    } else if (result === null) {
      this.dropped++;
    } else if (!Array.isArray(result)) {
      this.#put(result, input, "the result is");
    } else {
      const records = result.filter((record) => record !== null);
      this.dropped += Number(records.length === 0);
      for (const record of records) {
        this.#put(record, input, "the result is an array that holds");
      }
    }
  }

  #put(record: unknown, input: Fields, subject: string): void {
    const tag = typeof record === "object" && !(record instanceof Map) ? Object.prototype.toString.call(record).slice(8, -1) : typeof record;
    if (tag !== "Object" && tag !== "object") {
      throw new TypeError(`${subject} a value of the type ${tag}; end with a record, an array of records, or null to drop it`);
    }
    const fields = fieldsOf(record as object);
    if (fields?.batch === input.batch) {
      this.#putChanged(fields);
      return;
    }
    // What was copied from the input, as by {...record}, keeps its spelling.
    const members = entriesOf(record as object).map(
      ([name, value]) => `${toJSON(asText(name))}:${(fields ?? input).unchanged(name, value) ?? toJSON(value ?? null)}`,
    );
    this.#queue(-1, `{${members.join()}}`, nothing);
  }

  #putChanged(fields: Fields): void {
    const removals: string[] = [];
    const changes = fields.changes(removals);
    this.#queue(fields.index, changes, removals.length > 0 ? removals : nothing);
  }

  #queue(index: number, changes: string, removals: Field): void {
    this.#writer ||= this.#openWriter(index >= 0 && removals === nothing);
    this.#pendingText += changes.length;
    if (this.#pending.push(index, changes || nothing, removals) > 6 * batchRecords || this.#pendingText > 1 << 20) {
      this.#flush();
    }
  }

  /** Inheriting the reader's schema would bring back the fields that the script leaves out. */
  #openWriter(inherit: boolean): number {
    return (this.#writer ||= call("records.writer", this.writerProperty, this.#file, inherit ? this.#reader : 0, 0).integer());
  }

  #flush(): void {
    if (this.#pending.length > 0) {
      call("records.put", this.#writer, this.#reader, ...this.#pending);
      this.#pending = [];
      this.#pendingText = 0;
    }
  }
}
