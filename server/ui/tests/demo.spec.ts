import { expect } from "@playwright/test";
import { Canvas } from "./canvas";
import { screenshot, test, withProgram } from "./weir";

test("the demo's link opens on the examples, working", async ({ page }) => {
  await withProgram("demo", [], async (_, lines) => {
    let line = await lines.next();
    while (!line.done && !line.value.includes("#link=")) line = await lines.next();
    await page.goto(String(line.value).replace(/.* /, ""));
    const canvas = new Canvas(page);

    await page.getByRole("link", { name: "penalize-and-yield" }).click();
    await expect(canvas.box("upload")).toContainText("Yielded");
    await expect(canvas.tag("retry").locator("time")).toBeVisible();
    await canvas.box("log").click();
    await canvas.tab("Activity");
    await expect(canvas.inspector.getByRole("row", { name: /^In/ })).toContainText(/[1-9]\d* FlowFile/);
    await canvas.box("upload").click();
    await screenshot(page, "penalize-and-yield");

    await page.getByRole("link", { name: "Flows" }).click();
    await page.getByRole("link", { name: "reverse-geo" }).click();
    await expect(canvas.box("found").locator("polyline")).toBeAttached();
    await screenshot(page, "reverse-geo");
    await page.getByRole("link", { name: "Logs" }).click();
    await expect(page.getByRole("table")).toContainText("Pariser Platz");
  });
});
