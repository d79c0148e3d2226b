import { expect } from "@playwright/test";
import { Canvas } from "./canvas";
import { screenshot, test } from "./weir";

const stamping = `# Stamps what arrives.
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: stamp, type: UpdateAttribute, properties: {site: north}}
connections:
  - {name: waiting, from: in, to: stamp}
  - {from: stamp, relationships: [success], to: out}
`;

test("a flow is built by dragging, and runs", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.visit("flows");
  await page.getByRole("button", { name: "New flow" }).click();
  await canvas.dialog.getByLabel("Name").fill("greet");
  await page.keyboard.press("Enter");

  await canvas.drop("Input port", 400, 120);
  await canvas.drop("Output port", 400, 560);
  await canvas.drop("ReplaceText", 400, 340);
  await canvas.inspector.getByLabel("Replacement Value", { exact: true }).fill("${literal('hello'):toUpper()}, $1");
  await canvas.inspector.getByLabel("Maximum Buffer Size", { exact: true }).fill("much");
  await expect(canvas.inspector.locator(".field", { hasText: "Maximum Buffer Size" }).getByRole("alert")).toContainText("much");
  await screenshot(page, "editing");
  await canvas.inspector.getByTitle("Reset Maximum Buffer Size").click();
  await canvas.connect("in", "ReplaceText");
  await canvas.connect("ReplaceText", "out", "success");
  await canvas.connect("ReplaceText", "ReplaceText", "failure");
  await expect(canvas.box("ReplaceText").getByLabel(/problem/)).toHaveCount(0);

  await canvas.command("Start");
  await expect(canvas.box("ReplaceText")).toContainText("Running");
  await canvas.send("in", "world");
  await expect(canvas.tag("success")).toContainText("12 B");
  await screenshot(page, "running");
  await canvas.tag("success").dblclick();
  await expect(canvas.dialog.getByLabel("Content")).toHaveText("HELLO, world");
  await screenshot(page, "queue");

  const file = await weir.call("GET", "/flows/greet");
  expect(file).toContain("from: ReplaceText");
  expect(file).not.toContain("id:");
});

test("edits can be undone, copied and made by keyboard, and keep the file's comments", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.openFlow(stamping);
  const top = async (name: string) => (await canvas.box(name).boundingBox())?.y ?? NaN;
  expect(await top("in")).toBeLessThan(await top("stamp"));
  expect(await top("stamp")).toBeLessThan(await top("out"));

  await canvas.box("stamp").focus();
  await page.keyboard.press("Enter");
  await page.keyboard.press("Control+c");
  await page.keyboard.press("Delete");
  await expect(page.locator(".tag")).toHaveCount(0);
  await page.keyboard.press("Control+z");
  await expect(page.locator(".tag")).toHaveCount(2);
  await expect(page.getByRole("button", { name: "Applied" })).toBeVisible();

  await canvas.surface.hover({ position: { x: 560, y: 300 } });
  await page.keyboard.press("Control+v");
  await expect(canvas.inspector.getByLabel("site", { exact: true })).toHaveValue("north");
  await canvas.tab("Routing");
  await canvas.inspector.getByRole("group", { name: "success" }).getByLabel("Drop").check();
  await screenshot(page, "routing");
  await canvas.box("in").click();
  await canvas.inspector.getByLabel("Connect to").selectOption("stamp 2");
  await canvas.box("stamp 2").click();
  const before = await top("stamp 2");
  await page.keyboard.press("Shift+ArrowDown");
  await expect.poll(() => top("stamp 2")).toBeGreaterThan(before);
  await page.keyboard.press("Control+s");
  await expect(page.getByRole("status")).toContainText("revision 2");
  expect(await weir.call("GET", "/flows/test")).toMatch(/# Stamps what arrives[^]*to: stamp 2/);

  await page.getByRole("link", { name: "Revisions" }).click();
  await expect(page.getByLabel("Changes")).toContainText("+  - name: stamp 2");
  await screenshot(page, "revisions");
  await page.getByRole("button", { name: "Revision 1" }).click();
  await page.getByRole("button", { name: "Roll back" }).click();
  await canvas.dialog.getByRole("button", { name: "Roll back" }).click();
  await expect(page.getByRole("status")).toContainText("now revision 3");
  await page.getByRole("link", { name: "Canvas" }).click();
  await expect(page.locator(".react-flow__node")).toHaveCount(3);
});

test("a group is entered, filled and connected", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.openFlow("inputPorts: [{name: in}]\noutputPorts: [{name: out}]\nconnections: [{name: direct, from: in, to: out}]\n");
  await canvas.drop("Group", 690, 400);
  await canvas.box("group").dblclick();
  await expect(page.getByLabel("Groups")).toHaveText("testgroup");
  await canvas.drop("Input port", 300, 150);
  await canvas.drop("Funnel", 300, 320);
  await canvas.drop("Output port", 300, 500);
  await canvas.drop("Label", 600, 320);
  await canvas.inspector.getByLabel("Text").fill("Passes everything on");
  await canvas.connect("in", "funnel");
  await canvas.connect("funnel", "out");
  await screenshot(page, "group");
  await page.getByLabel("Groups").getByRole("link", { name: "test" }).click();
  for (const [from, to] of [
    ["in", "group"],
    ["group", "out"],
  ] as const) {
    await canvas.connect(from, to);
    await canvas.dialog.getByRole("button", { name: "Connect" }).click();
  }
  await canvas.tag("direct").click();
  await page.keyboard.press("Delete");
  await canvas.command("Start");
  await expect(canvas.box("in").getByTitle(/Running/)).toBeVisible();
  await canvas.send("in", "through");
  await expect(canvas.tag("out")).toContainText("7 B");
  expect(await weir.call("GET", "/flows/test")).toMatch(/to: group\/in[^]*Passes everything on/);
});

test("an expression is previewed against a queued FlowFile, and a processor runs once", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.openFlow(stamping);
  await weir.call("POST", "/flows/test/ports/in?filename=report.csv", "a,b");
  await page.getByRole("link", { name: "Parameters" }).click();
  await page.getByLabel("Name of a new parameter").fill("region");
  await page.keyboard.press("Enter");
  await page.getByLabel("region", { exact: true }).fill("south");
  await screenshot(page, "parameters");
  await page.getByRole("link", { name: "Canvas" }).click();
  await canvas.box("stamp").click();
  await canvas.inspector.getByLabel("site", { exact: true }).fill("#{region}/${filename:substringBefore('.')}");
  await canvas.inspector.getByText("Preview").click();
  await expect(canvas.inspector.locator("output")).toHaveText("south/report");
  await screenshot(page, "preview");
  await canvas.inspector.getByRole("button", { name: "Run once" }).click();
  await expect(canvas.tag("success")).toContainText("3 B");
  await canvas.tag("success").dblclick();
  await expect(canvas.dialog.getByRole("row", { name: "site" })).toContainText("south/report");
});

test("services are made from a property, and keep their users when renamed", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.openFlow("inputPorts: [{name: in}]\noutputPorts: [{name: out}]\nconnections: [{name: direct, from: in, to: out}]\n");
  await canvas.drop("ConvertRecord", 690, 400);
  await canvas.inspector.getByLabel("Record Reader", { exact: true }).selectOption("New CSVReader");
  await canvas.inspector.getByLabel("Record Writer", { exact: true }).selectOption("New JsonRecordSetWriter");
  await canvas.connect("in", "ConvertRecord");
  await canvas.connect("ConvertRecord", "out", "success", "failure");
  await canvas.apply();
  await canvas.box("ConvertRecord").click();
  await canvas.inspector.getByTitle("Configure CSVReader").click();
  await expect(page.getByRole("row", { name: "CSVReader" })).toContainText("ConvertRecord");
  await screenshot(page, "services");
  await canvas.tab("Settings");
  await canvas.inspector.getByLabel("Name").fill("orders");
  await canvas.apply();
  expect(await weir.call("GET", "/flows/test")).toContain("Record Reader: orders");

  await page.getByRole("link", { name: "Canvas" }).click();
  await canvas.command("Start");
  await canvas.send("in", "id,total\n1,12345678901234567890\n");
  await expect(canvas.tag("success")).toContainText(" B");
  await canvas.tag("success").dblclick();
  await expect(canvas.dialog.getByLabel("Content")).toContainText(/\n {4}"total": "?12345678901234567890/, { useInnerText: true });
  await canvas.dialog.getByRole("tab", { name: "Hex" }).click();
  await expect(canvas.dialog.getByLabel("Content")).toContainText("000000 5b");
});

test("an edit never drops data or overwrites another's without asking", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.openFlow(stamping);
  await weir.call("POST", "/flows/test/ports/in", "precious");
  await canvas.tag("waiting").click();
  await page.keyboard.press("Delete");
  await page.getByRole("button", { name: "Apply", exact: true }).click();
  await canvas.dialog.getByRole("button", { name: "Apply anyway" }).click();
  await expect(canvas.dialog).toContainText("would drop queued data");
  await screenshot(page, "data-loss");
  await canvas.dialog.getByRole("button", { name: "Cancel" }).click();

  await weir.call("PUT", "/flows/test", stamping.replace("north", "east"));
  await page.getByRole("button", { name: "Load revision 2" }).click();
  await expect(canvas.tag("waiting")).toContainText("8 B");
  await weir.call("PUT", "/flows/test", stamping.replace("north", "west"));
  await canvas.box("stamp").click();
  await expect(canvas.inspector.getByLabel("site", { exact: true })).toHaveValue("west");
});

test("a viewer sees a flow and cannot change it", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.call("PUT", "/flows/test", stamping);
  const { token } = JSON.parse(await weir.call("POST", "/tokens", '{"role": "viewer"}')) as { token: string };
  await weir.visit("flows/test", token);
  await canvas.box("stamp").click();
  await expect(canvas.inspector.getByLabel("site", { exact: true })).toBeDisabled();
  await page.keyboard.press("Delete");
  await expect(canvas.box("stamp")).toContainText("Stopped");
  await expect(page.getByRole("button", { name: /Start|Appl/ })).toHaveCount(0);
});

test("a dropped NiFi file is imported with its report", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.visit("flows");
  const processors = [
    { identifier: "a", name: "Tweets", type: "org.apache.nifi.processors.twitter.GetTwitter", position: { x: 0, y: 0 } },
    {
      identifier: "b",
      name: "Log",
      type: "org.apache.nifi.processors.standard.LogAttribute",
      position: { x: 0, y: 220 },
      autoTerminatedRelationships: ["success"],
    },
  ];
  const connections = [{ identifier: "c", source: { id: "a" }, destination: { id: "b" }, selectedRelationships: ["success"] }];
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "Old Flow.json"));
      return transfer;
    },
    JSON.stringify({ flowContents: { name: "old", processors, connections } }),
  );
  await page.getByRole("heading", { name: "Flows" }).dispatchEvent("drop", { dataTransfer });
  await expect(canvas.dialog.getByLabel("Report")).toContainText("GetTwitter × 1");
  await screenshot(page, "import");
  await canvas.dialog.getByRole("button", { name: "Import" }).click();
  await expect(canvas.box("Tweets")).toContainText("Invalid");
  await expect(canvas.box("Log")).toContainText("Stopped");
  await page.getByRole("link", { name: "Flows" }).click();
  await expect(page.getByRole("row", { name: "Old-Flow" })).toContainText("1 problem");
  await screenshot(page, "flows");
});
