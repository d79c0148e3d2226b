import { expect } from "@playwright/test";
import { Canvas } from "./canvas";
import { test } from "./weir";

test("a secret is neither copied, nor shown once it is applied", async ({ weir, page, context }) => {
  const canvas = new Canvas(page);
  await context.grantPermissions(["clipboard-read"]);
  await weir.call("PUT", "/flows/test?allowInvalid", "processors: [{name: call, type: InvokeHTTP, enabled: false}]");
  await weir.visit("flows/test");
  await canvas.box("call").click();
  await canvas.inspector.getByLabel("Name of a new property").fill("X-Key");
  await page.keyboard.press("Enter");
  await canvas.inspector.getByTitle("Keep X-Key secret").click();
  await canvas.inspector.getByLabel("X-Key", { exact: true }).fill("open-sesame");
  await canvas.box("call").click();
  await page.keyboard.press("Control+c");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain('"X-Key","value":"********"');

  await canvas.apply();
  await expect(canvas.inspector.getByLabel("X-Key", { exact: true })).toHaveValue("********");
  await expect(page.getByRole("button", { name: "Undo" })).toBeDisabled();
  expect(await weir.call("GET", "/flows/test")).not.toContain("open-sesame");
});

test("looking changes nothing, and a pasted group uses its own services", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.openFlow(String.raw`parameters: {on: false}
processors:
  - {name: script, type: ExecuteScript, enabled: "#{on}", properties: {Script Body: "// one\r\n// two"}}
groups:
  - name: a/b %é#
    services: [{id: r1, name: reader, type: CSVReader}, {id: w1, name: writer, type: JsonRecordSetWriter}]
    processors: [{type: ConvertRecord, enabled: false, properties: {Record Reader: r1, Record Writer: w1}}]
`);
  await canvas.box("script").click();
  await expect(canvas.inspector.getByLabel("Script Body", { exact: true })).toContainText("two");
  await canvas.tab("Settings");
  await expect(canvas.inspector.getByLabel("Enabled")).toHaveValue("#{on}");
  await expect(page.getByRole("button", { name: "Applied" })).toBeVisible();

  await canvas.box("a/b %é#").click();
  await page.keyboard.press("Control+c");
  await page.keyboard.press("Control+v");
  await page.keyboard.press("o");
  await canvas.apply();
  await expect(page.getByLabel("Groups")).toHaveText("testa/b %é# 2");
  expect(await weir.call("GET", "/flows/test")).toContain("Record Reader: a/b %é# 2/reader");

  await weir.call("DELETE", "/flows/test");
  await expect(page.locator(".flow-bar")).toContainText('no flow "test"');
});
