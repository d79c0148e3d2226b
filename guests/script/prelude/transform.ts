// ScriptedTransformRecord.

import { implied, log } from "./context";
import { call, entriesOf, writeFields, type Field } from "./fields";
import { FlowFile } from "./flowfile";
import { answers, asText, fetchAnswer, host } from "./host";
import { toJSON } from "./json";
import { asRecord, Fields, fieldsOf, type Batch, type Shape } from "./record";
import { finishJobs, isOutOfMemory, settle, type Compiled, type Script } from "./script";

/** The bundle of result.ts, which the build passes to the prelude. */
declare const parserSource: string;

const batchRecords = 512;
const parameters = "record, recordIndex, attributes";
const everything = 0;
const nothing = new Uint8Array(0);

/** Takes a FlowFile's records from its reader, through the script, to its writer. */
class Pass {
  readonly #file: number;
  #reader = 0;
  #writer = 0;
  #pending: Field[] = [];
  #pendingText = 0;
  read = 0;
  dropped = 0;
  /** Whether a failure now would be about the record that was read last. */
  inScript = false;

  constructor(file: number) {
    this.#file = file;
  }

  /** Gives the attributes to set. */
  transform(run: Compiled, attributes: object): Record<string, string> {
    this.#reader = call("records.reader", "Record Reader", this.#file, 0).integer();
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
    finished.integer();
    finished.integer();
    return finished.dictionary();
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
    return (this.#writer ||= call("records.writer", "Record Writer", this.#file, inherit ? this.#reader : 0, 0).integer());
  }

  #flush(): void {
    if (this.#pending.length > 0) {
      call("records.put", this.#writer, this.#reader, ...this.#pending);
      this.#pending = [];
      this.#pendingText = 0;
    }
  }
}

function transformFile(handle: number, script: Script, run: Compiled): void {
  const file = (implied.file = new FlowFile(handle));
  const pass = new Pass(handle);
  let attributes;
  let relationship = "success";
  try {
    attributes = pass.transform(run, Object.freeze(file.getAttributes()));
    call("records.close", everything);
    call("counter.add", "Records Transformed", pass.read - pass.dropped);
    call("counter.add", "Records Dropped", pass.dropped);
  } catch (error) {
    if (isOutOfMemory(error)) {
      throw error;
    }
    call("records.close", everything);
    host.revert(handle);
    host.remove_attribute(handle, "record.error.line");
    const message = asText(script.describe(error)) + (pass.inScript ? ` (recordIndex ${pass.read - 1})` : "");
    const line = /^line (\d+): /.exec(message)?.[1];
    log.error("{} goes to failure: {}", file, message);
    attributes = { "record.error.message": call("property.mask", message).text().slice(0, 2000).toWellFormed(), ...(line && { "record.error.line": line }) };
    relationship = "failure";
  }
  for (const [key, value] of Object.entries(attributes)) {
    host.set_attribute(handle, key, value);
  }
  host.transfer(FlowFile.release(file), relationship);
}

export function transformRecords(script: Script): () => void {
  script.compile(parameters); // QuickJS has the say on syntax
  const { returnResult } = host.evaluate(`(() => {${parserSource}; return parser})()`, "parser") as typeof import("./result");
  const run = script.compile(parameters, returnResult(script.source));
  return () => {
    for (let handle; (handle = host.get(0)); ) {
      transformFile(handle, script, run);
    }
  };
}
