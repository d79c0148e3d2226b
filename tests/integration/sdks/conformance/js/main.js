// This module passes conformance.test.yaml with the JavaScript SDK.
import { abort, call, HostError, http, log, processor, services, toBytes, toMilliseconds } from "weir";
import table from "./lib/table.js";

/** @param {import("weir").FlowFile} file */
function explode(file) {
  abort(`bad price ${file.size + 6}`);
}

/** @type {Record<string, (file: import("weir").FlowFile, session: import("weir").Session) => void>} */
const changes = {
  upper: (file) => file.write(file.bytes().map((byte) => (byte >= 97 && byte <= 122 ? byte - 32 : byte))),
  stretch(file) {
    const part = file.text().repeat(1000);
    file.write(
      (function* () {
        for (let i = 0; i < 300; i++) {
          yield part;
        }
      })(),
    );
    let sum = 0;
    for (const chunk of file.chunks()) {
      sum = chunk.reduce((total, byte) => total + byte, sum);
    }
    file.setAttribute("size", file.size);
    file.setAttribute("sum", sum);
  },
  attributes(file) {
    file.setAttribute("count", Object.keys(file.attributes()).length);
    file.setAttribute("copy", file.attribute("name"));
    file.removeAttribute("old");
    for (const key of ["empty", "absent"]) {
      file.setAttribute(`has.${key}`, file.attribute(key) !== null);
    }
  },
  long: (file) => file.setAttribute("length", file.property("Label")?.length),
  properties(file, session) {
    const get = (/** @type {string} */ name) => session.property(name) ?? "";
    const own = [file.property("Label"), Number(get("Number")), toMilliseconds(get("Wait")), toBytes(get("Limit"))];
    const dynamic = session.dynamicProperties().map((name) => `${name}=${get(name)}`);
    file.write([...own, ...dynamic, file.evaluate("${name:length()}")].join(" "));
  },
  picky(file) {
    const [isBad, scratch] = [file.text() === "bad", file.child()];
    file.setAttribute("touched", "yes");
    file.write("changed");
    if (isBad) {
      throw new Error("that is bad");
    }
    scratch.remove();
  },
  penalize: (file) => file.penalize(file.text() === "long" ? 60_000 : undefined),
  state(file, session) {
    const next = Number(session.state.get("n")) + 1;
    session.state.set("n", next);
    session.state.delete("stale");
    session.count("Seen", 2);
    file.setAttribute("n", next);
  },
  log(file) {
    console.log("saw", file.text());
    log.warn("careful");
  },
  crash: explode,
  records(file) {
    file.mapRecords("Reader", "Writer", (record) => {
      record.level = record.level.toUpperCase();
      return record.level === "DEBUG" ? null : record;
    });
  },
  wrap(file) {
    file.writeRecords("Writer", file.records("Reader").map((row) => ({ row })));
  },
  lookup(file) {
    const results = file.lookupAll("Service", file.text().split(" ").map((key) => ({ key })));
    file.write(results.map((found) => (found === null ? "miss " : typeof found === "string" ? `text:${found} ` : `json:${JSON.stringify(found)} `)).join(""));
  },
  call: (file) => file.write(call("text.encode", "ISO-8859-1", file.text()).bytes()),
};

/** @type {Record<string, NonNullable<import("weir").Processor["each"]>>} */
const routes = {
  split(file) {
    file.clone(0, 2).transfer("success");
    file.clone(2).transfer("success");
    const child = file.child();
    child.write("child");
    child.transfer("success");
    file.remove();
  },
  requeue(file) {
    if (file.attribute("seen")) {
      return "success";
    }
    file.setAttribute("seen", "once");
    file.requeue();
  },
  async http(file, session) {
    try {
      const options = { query: { q: file.text() }, headers: { "X-Question": "life" }, user: "ada", password: "secret", timeout: "5 sec" };
      const response = await http.post("https://api.example.com/find", file, options);
      file.setAttribute("status", response.status);
      file.setAttribute("answer", response.headers["x-answer"]);
      file.write(response.bytes());
      return "success";
    } catch (error) {
      if (!(error instanceof HostError && error.code === "unavailable")) {
        throw error;
      }
      session.yield();
      file.requeue();
    }
  },
  skip(file) {
    if (file.text() !== "later") {
      return "success";
    }
    file.skip();
  },
};

/** @type {Record<string, (session: import("weir").Session) => void>} */
const triggers = {
  merge(session) {
    for (const file of session) {
      file.hold("all", Number(file.attribute("order")));
    }
    const parts = [];
    for (let part; session.isDraining() && (part = session.takeHeld("all")); ) {
      parts.push(part);
    }
    if (parts.length > 0) {
      const merged = session.create(parts);
      merged.write(parts.values());
      merged.transfer("success");
      parts.forEach((part) => part.remove());
    }
  },
  commit(session) {
    for (const file of session) {
      file.transfer("success");
      session.state.set("step", "committed");
      session.commit();
      session.state.set("step", "lost");
      throw new Error("after the commit");
    }
  },
  rollback(session) {
    session.get()?.transfer("success");
    session.state.set("step", "lost");
    session.rollback({ penalize: true });
  },
  rest(session) {
    session.get();
    session.yield(60_000);
    throw new Error("the destination is down");
  },
};

let task = "";

const conformance = processor({
  type: "Conformance",
  summary: 'Has "quotes", a \\ and\na second line.',
  serial: true,
  needs: ["http"],
  properties: [
    { name: "Task", required: true, allowed: Object.keys({ ...changes, ...routes, ...triggers }) },
    { name: "Label", default: "none", expressions: "flowfile" },
    { name: "Number", default: "7", kind: "integer" },
    { name: "Wait", default: "1s", kind: "duration" },
    { name: "Limit", default: "1 B", kind: "size" },
    { name: "Reader", service: services.recordReader },
    { name: "Writer", service: services.recordWriter },
    { name: "Service", service: services.lookup },
  ],
  dynamic: { description: "Anything." },
  relationships: [{ name: "success" }, { name: "failure" }],
  validate(context) {
    if (Number(context.property("Number")) === 13) {
      throw new Error("13 is unlucky");
    }
  },
  start(context) {
    task = context.property("Task") ?? "";
  },
  trigger(session) {
    if (task in triggers) {
      triggers[task](session);
      return;
    }
    session.each((file) => {
      if (task in routes) {
        return routes[task](file, session);
      }
      changes[task](file, session);
      return "success";
    });
  },
});

export default [conformance, table];
