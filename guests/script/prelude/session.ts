// ExecuteScript: NiFi's session, and the trigger that runs the script.

import { InputStream, OutputStream } from "./content";
import { call, entriesOf } from "./fields";
import { endSession, FlowFile } from "./flowfile";
import { asText, host } from "./host";
import { finishJobs, type Script } from "./script";
import { stateManager } from "./state";

function relationship(name: string) {
  return Object.freeze({ name, getName: () => name, toString: () => name });
}

/** How many inputs the script has taken in this trigger. */
let taken = 0;
/** An input that was taken ahead, to learn whether to run the script again. */
let waiting = 0;

function take(batch: number): FlowFile | null {
  const handle = waiting || host.get(batch);
  waiting = 0;
  if (!handle) {
    return null;
  }
  taken++;
  return new FlowFile(handle);
}

function putBackWaiting(): void {
  if (waiting) {
    host.skip(waiting);
    waiting = 0;
  }
}

type Files = FlowFile | FlowFile[];
type Callback = (...streams: unknown[]) => unknown;

function each(files: Files): FlowFile[] {
  return Array.isArray(files) ? files : [files];
}

function write(file: FlowFile, keep: boolean, content: unknown, charset?: string): FlowFile {
  const handle = () => FlowFile.handleOf(file);
  handle();
  OutputStream.fill(handle, keep, (output) => {
    if (typeof content !== "function") {
      output.write(content, charset);
      return;
    }
    const result = content.length < 2 ? (content as Callback)(output) : (content as Callback)(new InputStream(handle), output);
    if (result instanceof Promise) {
      throw new TypeError("the callback of a write cannot be async");
    }
    if ((typeof result === "string" || ArrayBuffer.isView(result)) && output.isUnused) {
      throw new TypeError("the callback returned a value but wrote nothing; pass the new content to output.write");
    }
  });
  return file;
}

function note(event: string) {
  return (file: FlowFile, details: unknown = ""): void => {
    call("provenance.note", FlowFile.handleOf(file), event, asText(details));
  };
}

const provenance = {
  receive: note("RECEIVE"),
  fetch: note("FETCH"),
  send: note("SEND"),
  route: note("ROUTE"),
  invokeRemoteProcess: note("REMOTE_INVOCATION"),
};

const session = {
  get(most?: number): FlowFile | FlowFile[] | null {
    if (most === undefined) {
      return take(0);
    }
    if (!Number.isInteger(most)) {
      throw new TypeError("session.get takes the most FlowFiles to get, or nothing");
    }
    const files = [];
    for (let file; files.length < most && (file = take(taken + 1)); ) {
      files.push(file);
    }
    return files;
  },
  create(parents?: Files | null): FlowFile {
    if (!Array.isArray(parents)) {
      return new FlowFile(host.create(parents ? FlowFile.handleOf(parents) : 0));
    }
    const handles = parents.map((parent) => FlowFile.handleOf(parent));
    const child = host.create(0);
    for (const parent of handles) {
      host.join(child, parent, 0);
    }
    return new FlowFile(child);
  },
  clone: (file: FlowFile, offset = 0, length = -1) => new FlowFile(host.clone(FlowFile.handleOf(file), offset, length)),

  read(file: FlowFile, callback?: Callback): unknown {
    FlowFile.handleOf(file);
    const input = new InputStream(() => FlowFile.handleOf(file));
    return callback ? callback(input) : input;
  },
  write: (file: FlowFile, content: unknown, charset?: string) => write(file, false, content, charset),
  append: (file: FlowFile, content: unknown, charset?: string) => write(file, true, content, charset),

  putAttribute(file: FlowFile, key: string, value: unknown): FlowFile {
    const handle = FlowFile.handleOf(file);
    if (value !== null && value !== undefined) {
      host.set_attribute(handle, asText(key), asText(value));
    }
    return file;
  },
  putAllAttributes(file: FlowFile, attributes: object): FlowFile {
    for (const [key, value] of entriesOf(attributes)) {
      session.putAttribute(file, key, value);
    }
    return file;
  },
  removeAttribute(file: FlowFile, key: string): FlowFile {
    host.remove_attribute(FlowFile.handleOf(file), asText(key));
    return file;
  },
  removeAllAttributes(file: FlowFile, keys: Iterable<string> | RegExp): FlowFile {
    const matches = (key: string) => keys instanceof RegExp && new RegExp(`^(?:${keys.source})$`, keys.flags).test(key);
    for (const key of keys instanceof RegExp ? Object.keys(file.getAttributes()).filter(matches) : keys) {
      session.removeAttribute(file, key);
    }
    return file;
  },

  transfer(files: Files, ...to: [unknown?]): void {
    const name = to.length === 0 ? "" : String(to[0]);
    if (to.length > 0 && name !== "success" && name !== "failure") {
      throw new TypeError(`there is no relationship ${name}; use REL_SUCCESS or REL_FAILURE`);
    }
    for (const file of each(files)) {
      host.transfer(FlowFile.release(file), name);
    }
  },
  remove(files: Files): void {
    for (const file of each(files)) {
      host.remove(FlowFile.release(file));
    }
  },
  penalize(file: FlowFile): FlowFile {
    host.penalize(FlowFile.handleOf(file));
    return file;
  },
  commit(): void {
    putBackWaiting();
    host.commit();
    endSession();
  },
  commitAsync(onSuccess?: () => void): void {
    session.commit();
    onSuccess?.();
  },
  rollback(penalize = false): void {
    putBackWaiting();
    host.rollback(penalize ? 1 : 0);
    endSession();
  },

  adjustCounter(name: string, delta: number): void {
    call("counter.add", asText(name), Math.trunc(delta));
  },
  getProvenanceReporter: () => provenance,
  getState: () => stateManager.getState(),
  setState(entries: object): void {
    stateManager.setState(entries);
  },
  replaceState: (...change: Parameters<typeof stateManager.replace>) => stateManager.replace(...change),
  clearState(): void {
    stateManager.clear();
  },
};

export const sessionNames = { session, REL_SUCCESS: relationship("success"), REL_FAILURE: relationship("failure") };

/**
 * A script usually takes one FlowFile, so it runs again and again until the host
 * ends the batch. One that may roll back runs once, to undo only its own work.
 */
export function executeScript(script: Script): () => void {
  const run = script.compile();
  const batches = !script.source.includes("rollback");
  return () => {
    taken = waiting = 0;
    let before;
    do {
      before = taken;
      run();
      finishJobs();
    } while (batches && taken > before && (waiting = host.get(0)));
    putBackWaiting();
  };
}
