import { lookupService } from "weir";

const countries = new Map([
  ["se", "Sweden"],
  ["no", "Norway"],
]);

export default lookupService({
  type: "TemplateType",
  summary: "Names the country of a code.",
  properties: [{ name: "Fallback", description: "The answer for an unknown code." }],
  requiredKeys: ["key"],

  // Gives text, an object for a record, or null for a miss.
  lookup({ key }, context) {
    return countries.get(key) ?? context.property("Fallback");
  },
});
