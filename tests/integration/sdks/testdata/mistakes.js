import { processor, services } from "weir";

/** @type {Record<string, (file: import("weir").FlowFile) => any>} */
const mistakes = {
  bug: (file) => JSON.parse(file.attribute("absent") ?? "null").price,
  forget() {},
  late(file) {
    file.transfer("success");
    return file.text();
  },
  async reject() {
    await null;
    throw new Error("too late");
  },
  half(file) {
    try {
      file.writeRecords("Writer", [{ a: 1 }, () => 2]);
    } catch {
      file.setAttribute("ignored", true);
    }
    return "success";
  },
  package: () => import(["left", "pad"].join("-")),
};

export default processor({
  type: "Mistakes",
  properties: [{ name: "Writer", service: services.recordWriter }],
  relationships: [{ name: "success" }, { name: "failure" }],
  each: (file) => mistakes[file.text()](file),
});
