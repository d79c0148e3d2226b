import { processor } from "weir";

export default processor({
  type: "TemplateType",
  summary: "Greets whoever the content names.",
  properties: [{ name: "Greeting", default: "Hello", expressions: "flowfile" }],
  relationships: [{ name: "success" }, { name: "failure" }],

  // Gives the relationship. An exception sends the unchanged FlowFile to failure.
  each(file) {
    const name = file.text();
    if (name === "") {
      throw new Error("there is nobody to greet");
    }
    file.write(`${file.property("Greeting")}, ${name}!`);
    file.setAttribute("mime.type", "text/plain");
    return "success";
  },
});
