import { JoinMode, Level, Op } from "../prelude/abi";
import { call } from "../prelude/fields";
import { asText, host } from "../prelude/host";
import { closeRecords } from "../prelude/pass";
import { finishJobs, isOutOfMemory, settle } from "../prelude/script";
import { state } from "../prelude/state";
import { describe } from "./errors";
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

/** Is the trigger of a processor that has `each`. */
export function handleInputs(processor: Processor): void {
  const hasFailure = processor.relationships?.some(({ name }) => name === "failure");
  for (let file; (file = FlowFile.taken(host.get(0))); ) {
    try {
      const relationship = settle(processor.each?.(file, session));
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
  }
}
