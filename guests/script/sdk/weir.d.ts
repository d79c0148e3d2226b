// The module "weir", which writes processors and lookup services.

import type { Descriptor } from "./manifest";

export type * from "./manifest";

/** Text goes as UTF-8, bytes as they are, and any other value as JSON. */
export type Content = string | Uint8Array | object | number | boolean;

/** A record or another JSON value, whose shape only its author knows. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- as for JSON.parse
export type Json = any;

/** Promise callbacks run before the call ends. */
type Awaitable<T> = T | Promise<T>;

/** A relationship, or nothing. */
type Outcome = Awaitable<string | undefined> | Awaitable<void>;

interface Component extends Descriptor {
  /** Checks what the descriptor cannot express, and throws. Each line of the message is one problem. */
  validate?(context: Context): Awaitable<void>;
  /** Runs once in each instance. Instances come and go, so variables are only a cache. */
  start?(context: Context): Awaitable<void>;
}

/** Has either `each` or `trigger`. */
export interface Processor extends Component {
  /**
   * Handles one input, and gives its relationship, or nothing after disposing of it.
   * An exception removes the FlowFiles that were made and not sent on, and sends the
   * unchanged input to `failure`. Without that relationship, it fails the trigger.
   */
  each?(file: FlowFile, session: Session): Outcome;
  /** Does one round of work. An exception rolls it back and counts against the input, unless the session has yielded. */
  trigger?(session: Session): Awaitable<void>;
}

export interface LookupService extends Component {
  /** Gives text, any other value as JSON, or null or nothing for a miss. An exception fails the caller's batch. */
  lookup(coordinates: Record<string, string>, context: Context): unknown;
}

/** The default export of main.js is one of these, or an array of them. */
export function processor(definition: Processor): Processor;
export function lookupService(definition: LookupService): LookupService;

/** The values of a property's `service`. */
export const services: {
  readonly lookup: string;
  readonly recordReader: string;
  readonly recordWriter: string;
  readonly sslContext: string;
};

/** Has the component's settings. On a FlowFile, their expressions see its attributes. */
export interface Settings {
  /** Gives null if the property is unset. */
  property(name: string): string | null;
  /** Asks the service that a property names. It gives text, a parsed JSON value, or null for a miss. */
  lookup(property: string, coordinates: Record<string, unknown>): Json;
  /** Makes many lookups in one call of the service. */
  lookupAll(property: string, batch: Iterable<Record<string, unknown>>): Json[];
}

export interface Context extends Settings {
  /** Lists the user-named properties, in the flow's order. */
  dynamicProperties(): string[];
  isConnected(relationship: string): boolean;
  /** Hides the component's secrets in a text from outside, before it goes into an attribute. */
  mask(text: string): string;
}

/**
 * One trigger's unit of work. It commits whole or not at all, and by then every
 * FlowFile taken or made must have been transferred, removed, skipped or held.
 */
export interface Session extends Context, Iterable<FlowFile> {
  /** Takes the next input, until the batch is over, as iterating does. `batch` is the most that the trigger wants. */
  get(batch?: number): FlowFile | null;
  /** Does within a `trigger` what a processor's `each` does. */
  each(handle: (file: FlowFile) => Outcome): void;
  /** Makes an empty FlowFile, with the attributes that all of its parents share. */
  create(parents?: Iterable<FlowFile>): FlowFile;
  /** Rests the whole processor, for its yield duration or a given time, when the trouble is with a destination. */
  yield(milliseconds?: number): void;
  /** Makes the work so far final. Earlier FlowFiles can no longer be used. */
  commit(): void;
  /** Returns the inputs to their queues and discards everything else. */
  rollback(options?: { penalize?: boolean }): void;
  /** Asks for a trigger when known work falls due. */
  wakeAfter(milliseconds: number): void;
  /** Adds to a named counter when the session commits. */
  count(name: string, delta?: number): void;
  /** Takes a bin's next FlowFile, by order and then by arrival. */
  takeHeld(bin: string): FlowFile | null;
  /** Whether no more input will come, so that bins should be closed. */
  isDraining(): boolean;
  /** Holds text that commits with the session and survives restarts. */
  readonly state: {
    get(key: string): string | null;
    set(key: string, value: unknown): void;
    delete(key: string): void;
    toMap(): Record<string, string>;
  };
}

interface Body {
  bytes(): Uint8Array;
  /** Leaves out a byte order mark. Malformed UTF-8 is an error. */
  text(charset?: string): string;
  /** Keeps every digit: an integer beyond 2⁵³ is a BigInt. */
  json(): Json;
}

/** A piece of content with attributes, until it is disposed of or its session ends. */
export interface FlowFile extends Settings, Body {
  readonly size: number;
  /** These two stream content of any size. */
  lines(): Generator<string>;
  chunks(): Generator<Uint8Array>;
  /** Replaces the content. The values of a generator or another iterator are written one after another, as a stream. */
  write(content: Content | IterableIterator<Content>, charset?: string): void;

  attribute(key: string): string | null;
  attributes(): Record<string, string>;
  /** The value becomes text. Null or undefined removes the attribute. */
  setAttribute(key: string, value: unknown): void;
  removeAttribute(key: string): void;
  /** Evaluates Expression Language against this FlowFile. */
  evaluate(expression: string): string;

  /** Streams the records, through the reader service that a property names. */
  records(reader: string): Generator<Json>;
  /** Replaces the content through the writer service that a property names, and counts the records. */
  writeRecords(writer: string, records: Iterable<object>): number;
  /**
   * Rewrites the records, and counts them. `change` may alter a record and return nothing, or
   * return another, an array of them, or null to drop it. Untouched fields stay exactly as they are.
   */
  mapRecords(reader: string, writer: string, change: (record: Json, index: number) => unknown): number;

  /** Makes an empty FlowFile with this one's attributes. */
  child(): FlowFile;
  /** Copies the FlowFile, sharing its content or a range of it. */
  clone(offset?: number, length?: number): FlowFile;
  transfer(relationship: string): void;
  /** Puts an input at the back of its own queue, with its changes. */
  requeue(): void;
  /** Leaves an input in its queue, unchanged and in its place. */
  skip(): void;
  remove(): void;
  /** Puts an unchanged input in a bin, which outlives the trigger. The processor must be serial. */
  hold(bin: string, order?: number): void;
  /** Undoes this session's changes to an input. */
  revert(): void;
  /** Hides the FlowFile from its next consumer, for the penalty duration or a given time. */
  penalize(milliseconds?: number): void;
  /** Records a provenance event, such as SEND. */
  note(event: string, details?: string): void;
}

export interface RequestOptions {
  /** Escaped and added to the URL. */
  query?: Record<string, unknown>;
  headers?: Record<string, unknown>;
  /** An object is sent as application/json, and a FlowFile as its content. */
  body?: Content;
  /** Milliseconds or a time such as "5 sec", for connecting and for each pause. */
  timeout?: number | string;
  redirects?: number;
  user?: string;
  password?: string;
}

export interface Response extends Body {
  readonly status: number;
  readonly statusText: string;
  readonly ok: boolean;
  readonly url: string;
  /** By lower-case name. */
  readonly headers: Record<string, string>;
}

/** Each call waits for a reply of any status, and throws a HostError if none comes. The component needs a grant. */
export const http: {
  get(url: string, options?: RequestOptions): Response;
  post(url: string, body: Content, options?: RequestOptions): Response;
  request(options: RequestOptions & { method?: string; url: string }): Response;
};

/** A refusal by the host. `code` is as in docs/abi.md, such as "denied" or "unavailable". */
export class HostError extends Error {
  constructor(message: string, code: string);
  readonly code: string;
}

/** Warnings and errors become bulletins. `console` is the same log. */
export const log: Record<"trace" | "debug" | "info" | "warn" | "error", (message: unknown, ...values: unknown[]) => void>;

/** Read a time such as "30 sec" and a size such as "1 MB", as properties of those kinds have them. */
export function toMilliseconds(time: string): number;
export function toBytes(size: string): number;

/** Ends the call as a crash, which nothing catches. The session is rolled back. */
export function abort(message: string): never;

export type Field = string | Uint8Array | number | FlowFile | Field[];

/** An answer of the host, which is read field by field. */
export interface Fields {
  more(): boolean;
  text(): string;
  bytes(): Uint8Array;
  integer(): number;
  list(): Fields;
}

/** Runs any operation of docs/abi.md or docs/services.md. */
export function call(operation: string, ...fields: Field[]): Fields;

declare global {
  var console: typeof log & { log: typeof log.info };
  function atob(base64: string): string;
  function btoa(bytes: string): string;
}
