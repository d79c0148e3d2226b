import { JoinMode, Level, Op } from "../prelude/abi";
import { call } from "../prelude/fields";
import { asText, host } from "../prelude/host";
import { closeRecords, explainRecords } from "../prelude/pass";
import { finishJobs, isOutOfMemory, settle } from "../prelude/script";
import { state } from "../prelude/state";
import { describe, messageOf } from "./errors";
import { endSession, FlowFile, unfinished } from "./flowfile";
import { context } from "./settings";
import type { Processor, Session } from "./weir";

export const session: Session = {
  ...context,
  state,
  *[Symbol.iterator]() {
    for (let file; (file = session.get()); ) {
      yield file;
    }
  },
  each: handleInputs,
  get: (batch = 0) => FlowFile.taken(host.get(batch)),
  create(parents = []) {
    const handles = Array.from(parents instanceof FlowFile ? [parents] : parents, (parent) => FlowFile.handleOf(parent));
    const child = host.create(0);
    for (const parent of handles) {
      host.join(child, parent, JoinMode.common);
    }
    return FlowFile.made(child);
  },
  yield(milliseconds) {
    if (milliseconds === undefined) {
      host.yield();
    } else {
      call(Op.yieldFor, Math.ceil(milliseconds));
    }
  },
  commit() {
    host.commit();
    endSession();
  },
  rollback({ penalize = false } = {}) {
    host.rollback(Number(penalize));
    endSession();
  },
  wakeAfter(milliseconds) {
    host.wake_after(Math.ceil(milliseconds), 1);
  },
  count(name, delta = 1) {
    call(Op.counterAdd, asText(name), Math.trunc(delta));
  },
  takeHeld: (bin) => FlowFile.taken(host.take_held(asText(bin))),
  isDraining: () => call(Op.draining).integer() !== 0,
};

let hasFailure = false;

export function trigger(processor: Processor): unknown {
  hasFailure = processor.relationships?.some(({ name }) => name === "failure") ?? false;
  if (processor.trigger) {
    return processor.trigger(session);
  }
  handleInputs((file) => processor.each?.(file, session));
  return undefined;
}

function handleInputs(each: (file: FlowFile) => unknown): void {
  // What the trigger has opened before is its own to finish.
  unfinished.files.clear();
  unfinished.readers.clear();
  for (let file; (file = FlowFile.taken(host.get(0))); ) {
    try {
      const relationship = settle(each(file));
      finishJobs();
      if (relationship !== undefined) {
        file.transfer(relationship);
      }
    } catch (error) {
      if (!hasFailure || !FlowFile.isOpen(file) || isOutOfMemory(error)) {
        throw error;
      }
      unfinished.files.forEach((child) => {
        child.remove();
      });
      file.revert();
      host.log(Level.error, asText(`${file.toString()} goes to failure: ${describe(error)}`));
      if (unfinished.hasRecords) {
        explainRecords(FlowFile.handleOf(file), asText(messageOf(error)));
      }
      file.transfer("failure");
    }
    if (FlowFile.isOpen(file)) {
      throw new TypeError("each must return a relationship, or else transfer, remove, skip or hold the FlowFile");
    }
    if (unfinished.files.size > 0 || unfinished.readers.size > 0) {
      unfinished.readers.forEach(closeRecords);
      unfinished.readers.clear();
      unfinished.files.clear();
    }
    unfinished.hasRecords = false;
  }
}
