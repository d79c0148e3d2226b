import { call, FieldReader, type Dictionary } from "./fields";
import { answers, asText, host, optionalText } from "./host";

let currentSession = 0;

/** Makes every FlowFile stale, since the host will give their handles to others. */
export function endSession(): void {
  currentSession++;
}

export class FlowFile {
  readonly #session = currentSession;
  #handle: number;
  /** As in NiFi, a FlowFile that was sent on can still be looked at. */
  #last: { size: number; attributes: FieldReader | Dictionary } | undefined;

  constructor(handle: number) {
    this.#handle = handle;
  }

  static handleOf(file: unknown): number {
    if (!(file instanceof FlowFile)) {
      throw new TypeError(`a FlowFile was expected, not ${String(file)}${file === null ? "; session.get() gives null when there is none" : ""}`);
    }
    if (file.#session !== currentSession || !file.#handle) {
      throw new Error(file.#handle ? "the FlowFile's session has ended" : "the FlowFile was already transferred or removed");
    }
    return file.#handle;
  }

  /** Gives the handle for its last use. */
  static release(file: FlowFile): number {
    const handle = FlowFile.handleOf(file);
    file.#last = { size: host.size(handle), attributes: FieldReader.ofAnswer(host.attributes(handle, answers)) };
    file.#handle = 0;
    return handle;
  }

  getAttribute(key: string): string | null {
    if (!this.#last) {
      return optionalText(host.attribute(FlowFile.handleOf(this), asText(key), answers));
    }
    const attributes = this.getAttributes();
    return Object.hasOwn(attributes, key) ? (attributes[key] ?? null) : null;
  }

  getAttributes(): Dictionary {
    const last = this.#last;
    if (!last) {
      return FieldReader.ofAnswer(host.attributes(FlowFile.handleOf(this), answers)).dictionary();
    }
    return last.attributes instanceof FieldReader ? (last.attributes = last.attributes.dictionary()) : last.attributes;
  }

  getSize(): number {
    return this.#last?.size ?? host.size(FlowFile.handleOf(this));
  }

  getEntryDate(): number {
    return Number(call("expression.eval", "${entryDate}", FlowFile.handleOf(this)).text());
  }

  getLineageStartDate(): number {
    return Number(call("expression.eval", "${lineageStartDate}", FlowFile.handleOf(this)).text());
  }

  get attributes(): Dictionary {
    return this.getAttributes();
  }

  get size(): number {
    return this.getSize();
  }

  toString(): string {
    return `FlowFile ${this.getAttribute("uuid") ?? ""}`;
  }
}
