// Reports exceptions with the program's own frames.

import { asText, host } from "../prelude/host";

const mostFrames = 20;

/** Gives frames such as "parse (main.js:4:9)", or a place alone for a syntax error. */
function framesOf(error: unknown): string[] {
  const lines = error instanceof Error ? (error.stack ?? "").split("\n") : [];
  const frames = lines.map((line) => line.replace(/^\s*at /, ""));
  return frames.filter((frame) => /\.m?js:\d+/.test(frame)).slice(0, mostFrames);
}

/** Leaves out the name of a plain Error, which adds nothing. */
export function messageOf(error: unknown): string {
  if (error instanceof Error) {
    return error.name === "Error" ? error.message : `${error.name}: ${error.message}`;
  }
  return typeof error === "string" ? error : `the program threw ${JSON.stringify(error)}`;
}

export function describe(error: unknown): string {
  const frames = framesOf(error).map((frame) => frame.replace(/ \((.*)\)$/, ", $1"));
  return messageOf(error) + (frames.length > 0 ? ` (in ${frames.join("; from ")})` : "");
}

/** Traps, with the report that docs/sandbox.md describes. */
export function crash(error: unknown): never {
  const frames = framesOf(error);
  const place = /([^(]+:\d+):\d+\)?$/.exec(frames[0] ?? "")?.[1];
  const names = frames.map((frame) => /^([^<].*) \(/.exec(frame)?.[1] ?? "the script");
  host.abort(asText(place ? `\npanicked at ${place}:\n${[messageOf(error), ...names].join("\n    at ")}\n` : messageOf(error)));
}
