// What a component and a FlowFile both offer: properties and lookups.

import { Op, ValueKind } from "../prelude/abi";
import { dynamicNames } from "../prelude/context";
import { entriesOf, FieldReader, writeFields, call, type Field } from "../prelude/fields";
import { answers, asText, host, optionalText } from "../prelude/host";
import { parseExact } from "../prelude/json";
import type { Context } from "./weir";

export function property(name: string, file: number): string | null {
  return optionalText(host.property(asText(name), file, answers));
}

export function lookupAll(name: string, batch: Iterable<object>, file: number): unknown[] {
  const request: Field[] = file ? [asText(name), file] : [asText(name)];
  for (const coordinates of batch) {
    // An absent value must not be looked up as the text "null".
    request.push(entriesOf(coordinates).flatMap(([key, value]) => (value === null || value === undefined ? [] : [asText(key), asText(value)])));
  }
  const answer = FieldReader.ofAnswer(host.call(file ? Op.lookupFor : Op.lookup, writeFields(request), answers));
  const results = [];
  while (answer.more()) {
    const [kind, value] = [answer.integer(), answer.text()];
    results.push(kind === ValueKind.missing ? null : kind === ValueKind.json ? parseExact(value) : value);
  }
  return results;
}

export const context: Context = {
  property: (name) => property(name, 0),
  lookup: (name, coordinates) => lookupAll(name, [coordinates], 0)[0],
  lookupAll: (name, batch) => lookupAll(name, batch, 0),
  dynamicProperties: dynamicNames,
  isConnected: (relationship) => call(Op.connected, asText(relationship)).integer() !== 0,
  mask: (text) => call(Op.mask, asText(text)).text(),
};
