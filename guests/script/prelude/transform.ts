// ScriptedTransformRecord.

import { implied, log } from "./context";
import { call } from "./fields";
import { FlowFile } from "./flowfile";
import { asText, host } from "./host";
import { explainRecords, Pass } from "./pass";
import { isOutOfMemory, type Compiled, type Script } from "./script";

/** The bundle of result.ts, which the build passes to the prelude. */
declare const parserSource: string;

const parameters = "record, recordIndex, attributes";
const everything = 0;

function transformFile(handle: number, script: Script, run: Compiled): void {
  const file = (implied.file = new FlowFile(handle));
  const pass = new Pass(handle, "Record Reader", "Record Writer");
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
    const message = asText(script.describe(error)) + (pass.inScript ? ` (recordIndex ${pass.read - 1})` : "");
    log.error("{} goes to failure: {}", file, message);
    explainRecords(handle, message);
    attributes = {};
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
