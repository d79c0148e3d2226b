// Code generated from the package hostabi by hostabi/internal/bindgen. DO NOT EDIT.

/** Fills a buffer parameter. A string goes as UTF-8. */
export type Data = string | Uint8Array;

/** The host's functions, as glue.wat offers them. */
export interface Imports {
  get(batch: number): number;
  skip(file: number): void;
  create(parent: number): number;
  clone(file: number, offset: number, length: number): number;
  join(child: number, parent: number, mode: number): void;
  remove(file: number): void;
  revert(file: number): void;
  transfer(file: number, relationship: Data): void;
  penalize(file: number): void;
  yield(): void;
  commit(): void;
  rollback(penalize: number): void;
  hold(file: number, bin: Data, order: number): void;
  take_held(bin: Data): number;
  wake_after(millis: number, pending: number): void;
  size(file: number): number;
  read(file: number, offset: number, into: Uint8Array): number;
  write(file: number, data: Data): void;
  append(file: number, source: number, offset: number, length: number): void;
  seal(file: number): void;
  attribute(file: number, key: Data, into: Uint8Array): number;
  attributes(file: number, into: Uint8Array): number;
  set_attribute(file: number, key: Data, value: Data): void;
  remove_attribute(file: number, key: Data): void;
  property(name: Data, file: number, into: Uint8Array): number;
  log(level: number, message: Data): void;
  call(operation: Data, fields: Data, into: Uint8Array): number;
  result(into: Uint8Array): number;
  reply(data: Data): void;
}

export const Op = {
  id: "context.id",
  dynamicProperties: "context.dynamic",
  connected: "context.connected",
  loops: "context.loops",
  hasRoom: "context.room",
  started: "context.started",
  draining: "context.draining",
  counterAdd: "counter.add",
  provenance: "provenance.note",
  stateGet: "state.get",
  stateSet: "state.set",
  stateDelete: "state.delete",
  stateList: "state.list",
  bins: "bins.list",
  binNote: "bins.note",
  evaluate: "expression.eval",
  propertyWith: "property.with",
  lookup: "service.lookup",
  lookupFor: "service.lookup_for",
  lookupKeys: "service.keys",
  isSource: "context.source",
  sensitive: "property.sensitive",
  mask: "property.mask",
  constant: "property.constant",
  propertyUrl: "property.url",
  penalizeFor: "penalty.set",
  yieldFor: "yield.set",
  parseDuration: "parse.duration",
  parseSize: "parse.size",
} as const;

export const Service = {
  databaseService: "DBCPService",
  lookupService: "LookupService",
  sslContextService: "SSLContextService",
} as const;

export const JoinMode = {
  common: 0,
  unique: 1,
} as const;

export const Level = {
  trace: 0,
  debug: 1,
  info: 2,
  warn: 3,
  error: 4,
} as const;

export const Code = {
  notFound: -1,
  invalid: -2,
  denied: -3,
  exists: -4,
  unavailable: -5,
  limit: -6,
  failed: -7,
} as const;

export const JsonKind = {
  missing: 0,
  null: 1,
  boolean: 2,
  number: 3,
  string: 4,
  array: 5,
  object: 6,
} as const;

export const FlattenMode = {
  all: 0,
  keepArrays: 1,
  keepScalarArrays: 2,
  dotted: 3,
} as const;

export const ValueKind = {
  missing: 0,
  text: 1,
  json: 2,
} as const;
