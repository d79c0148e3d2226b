// Outbound HTTP, within the component's grants. A request returns when it is answered.

import { asData, Content } from "./content";
import { call, entriesOf, newDictionary, type Dictionary, type Field, type FieldReader } from "./fields";
import { asText } from "./host";

interface Options {
  query?: object;
  headers?: object;
  body?: unknown;
  /** Milliseconds, or a time such as "5 sec". */
  timeout?: unknown;
  redirects?: number;
  user?: unknown;
  password?: unknown;
}

const optionNames = ["method", "url", "query", "headers", "body", "timeout", "redirects", "user", "password"];

class Response extends Content {
  readonly status: number;
  readonly statusText: string;
  readonly url: string;
  readonly ok: boolean;
  readonly headers: Dictionary = newDictionary();
  readonly #body: Uint8Array;

  constructor(answer: FieldReader) {
    super();
    this.status = answer.integer();
    this.statusText = answer.text();
    this.url = answer.text();
    this.ok = this.status >= 200 && this.status < 300;
    for (const headers = answer.list(); headers.more(); ) {
      const name = headers.text().toLowerCase();
      this.headers[name] = (Object.hasOwn(this.headers, name) ? `${this.headers[name] ?? ""}, ` : "") + headers.text();
    }
    this.#body = answer.bytes();
  }

  bytes(): Uint8Array {
    return this.#body;
  }

  override text(charset = /charset="?([\w-]+)/i.exec(this.headers["content-type"] ?? "")?.[1]): string {
    return super.text(charset);
  }
}

const timeUnits: [RegExp, number][] = [
  [/^(|ms|milli(second)?s?)$/i, 1],
  [/^(s|sec(ond)?s?)$/i, 1000],
  [/^(m|min(ute)?s?)$/i, 60_000],
];

function milliseconds(time: unknown): number {
  const text = asText(time).trim();
  const [, amount, unit = ""] = /^([\d.]+) *(\w*)$/.exec(text) ?? [];
  const result = Math.ceil(Number(amount) * (timeUnits.find(([spelling]) => spelling.test(unit))?.[1] ?? NaN));
  if (!(result > 0)) {
    throw new TypeError(`the timeout ${text} is neither milliseconds nor a time such as "5 sec"`);
  }
  return result;
}

function withQuery(url: string, query: object): string {
  const pairs = entriesOf(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${encodeURIComponent(name)}=${encodeURIComponent(asText(value))}`),
  );
  const [address = ""] = url.split("#");
  return pairs.length === 0 ? url : address + (address.includes("?") ? "&" : "?") + pairs.join("&");
}

function request(options: Options & { method?: string; url: unknown }): Response {
  const unknown = Object.keys(options).find((name) => !optionNames.includes(name));
  if (unknown) {
    throw new TypeError(`an HTTP request has no option ${unknown}; it has ${optionNames.join(", ")}`);
  }
  const { method = "GET", url, query = {}, body, timeout, redirects, user, password = "" } = options;
  const headers = entriesOf(options.headers ?? {}).filter(([, value]) => value !== null && value !== undefined);
  const data = asData(body ?? "");
  if (typeof data === "string" && typeof (body ?? "") !== "string" && !headers.some(([name]) => /^content-type$/i.test(name))) {
    headers.push(["Content-Type", "application/json"]);
  }
  const settings: Field[] = [];
  if (timeout !== undefined) {
    settings.push(...["connectTimeout", "writeTimeout", "readTimeout"].flatMap((name) => [name, milliseconds(timeout)]));
  }
  if (redirects !== undefined) {
    settings.push("redirects", redirects);
  }
  if (user !== undefined) {
    settings.push("user", asText(user), "password", asText(password));
  }
  return new Response(call("http.request", method.toUpperCase(), withQuery(asText(url), query), headers.flat().map(asText), data, ...settings));
}

export const http = {
  request,
  get: (url: unknown, options?: Options) => request({ ...options, url }),
  post: (url: unknown, body: unknown, options?: Options) => request({ ...options, method: "POST", url, body }),
};
