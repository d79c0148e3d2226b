// What the module "weir" exports.

import { Op, Service } from "../prelude/abi";
import { log } from "../prelude/context";
import { call, type Field } from "../prelude/fields";
import { asText, HostError } from "../prelude/host";
import { http } from "../prelude/http";
import { crash } from "./errors";
import { FlowFile } from "./flowfile";
import type * as weir from "./weir";

function asField(field: weir.Field): Field {
  if (Array.isArray(field)) {
    return field.map(asField);
  }
  if (typeof field === "string") {
    return asText(field);
  }
  return typeof field === "number" || field instanceof Uint8Array ? field : FlowFile.handleOf(field);
}

export const exports: typeof weir = {
  processor(definition) {
    if ((typeof definition.each === "function") === (typeof definition.trigger === "function")) {
      throw new TypeError(`the processor ${definition.type} must have either each or trigger`);
    }
    return definition;
  },
  lookupService(definition) {
    if (typeof definition.lookup !== "function") {
      throw new TypeError(`the service ${definition.type} must have a function lookup`);
    }
    return { provides: [Service.lookupService], ...definition };
  },
  services: {
    lookup: Service.lookupService,
    recordReader: "RecordReaderFactory",
    recordWriter: "RecordSetWriterFactory",
    sslContext: Service.sslContextService,
  },
  http,
  HostError,
  log,
  toMilliseconds: (time) => call(Op.parseDuration, asText(time)).integer() / 1e6,
  toBytes: (size) => call(Op.parseSize, asText(size)).integer(),
  abort: (message) => crash(new Error(message)),
  call: (operation, ...fields) => call(operation, ...fields.map(asField)),
};
