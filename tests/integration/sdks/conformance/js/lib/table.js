// The lookup service is in a file of its own, to show that imports work.
import { lookupService } from "weir";

export default lookupService({
  type: "Table",
  requiredKeys: ["key"],
  properties: [{ name: "Prefix" }],
  async lookup({ key }, context) {
    if (key === "broken") {
      throw new Error("that key is broken");
    }
    return key === "text" ? `${await context.property("Prefix")}${key}` : key === "record" ? { key } : null;
  },
});
