import { expect } from "@playwright/test";
import { readFile } from "node:fs/promises";
import { Canvas } from "./canvas";
import { built, screenshot, test } from "./weir";

test("a module is uploaded, dragged into a flow and run, then rehearsed, swapped and rolled back", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.call("PUT", "/flows/test", "name: test");
  await weir.visit("modules");
  await page.locator("input[type=file]").setInputFiles({ name: "broken.wasm", mimeType: "application/wasm", buffer: Buffer.from("text") });
  await canvas.dialog.getByRole("button", { name: "Upload" }).click();
  await expect(canvas.dialog.getByRole("alert")).toContainText("WebAssembly");
  await canvas.dialog.getByRole("button", { name: "Cancel" }).click();
  await page.locator("input[type=file]").setInputFiles(built("upper.wasm"));
  await canvas.dialog.getByRole("button", { name: "Upload" }).click();
  await expect(page.getByRole("region", { name: "Upper" })).toContainText("nothing outside");

  await weir.visit("flows/test");
  await canvas.drop("Input port", 400, 120);
  await canvas.drop("Upper", 400, 340);
  await canvas.drop("Output port", 400, 560);
  await canvas.connect("in", "Upper");
  await canvas.connect("Upper", "out", "success");
  await canvas.command("Start");
  await canvas.send("in", "quiet");
  await expect(canvas.tag("success")).toContainText("5 B");
  await canvas.tag("success").dblclick();
  await expect(canvas.dialog.getByLabel("Content")).toHaveText("QUIET");

  await weir.call("POST", "/flows/test/stop?target=Upper");
  await weir.call("POST", "/flows/test/ports/in", "waiting");
  await weir.visit("modules/upper");
  // A custom section makes another version that behaves alike.
  const buffer = Buffer.concat([await readFile(built("upper.wasm")), Buffer.from([0, 2, 1, 120])]);
  await page.locator("input[type=file]").setInputFiles({ name: "next.wasm", mimeType: "application/wasm", buffer });
  await canvas.dialog.getByRole("button", { name: "Upload" }).click();
  const versions = page.getByRole("table", { name: "Versions" }).locator("tbody tr");
  const candidate = await versions.filter({ hasText: "staged" }).getByRole("link").innerText();
  await screenshot(page, "module");
  await page.getByRole("button", { name: "Rehearse" }).click();
  await expect(canvas.dialog).toContainText("1 same");
  await screenshot(page, "rehearsal");
  await canvas.dialog.getByRole("button", { name: "Swap in" }).click();
  await page.getByRole("button", { name: "Swap", exact: true }).click();
  await expect(versions.filter({ hasText: "current" })).toContainText(candidate);
  expect(await weir.call("GET", "/flows/test/status")).toContain(candidate);

  await page.getByRole("button", { name: "Roll back" }).click();
  await canvas.dialog.getByRole("button", { name: "Roll back" }).click();
  await expect(versions.filter({ hasText: "staged" })).toContainText(candidate);
  expect(await weir.call("GET", "/flows/test/status")).not.toContain(candidate);
  await page.getByRole("link", { name: "Modules" }).click();
  await expect(page.getByRole("row", { name: "upper" })).toContainText("test");
  await screenshot(page, "modules");
});
