import { expect } from "@playwright/test";
import { Canvas } from "./canvas";
import { screenshot, test } from "./weir";

const lines = Array.from({ length: 12 }, (_, index) => `<b>line ${index + 1}</b>`);
const flow = JSON.stringify({
  inputPorts: [{ name: "in" }],
  outputPorts: [{ name: "out" }],
  processors: [
    { name: "split", type: "SplitText", properties: { "Line Split Count": 1 }, autoTerminate: ["original", "failure"] },
    { name: "tag", type: "UpdateAttribute", properties: { filename: "part-${fragment.index}", note: "<i>seen</i>" } },
    {
      name: "merge",
      type: "MergeContent",
      properties: { "Merge Strategy": "Defragment", "Delimiter Strategy": "Text", Demarcator: "\n" },
      autoTerminate: ["original", "failure"],
    },
  ],
  connections: [
    { from: "in", to: "split" },
    { from: "split", relationships: ["splits"], to: "tag" },
    { from: "tag", relationships: ["success"], to: "merge" },
    { name: "done", from: "merge", relationships: ["merged"], to: "out" },
  ],
});

test("a FlowFile's lineage is followed through a split and a merge, and replayed", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  const [graph, event] = [page.getByLabel("Lineage"), page.getByRole("complementary", { name: "Event" })];
  const card = (filename: string) => graph.getByRole("region").filter({ has: page.getByText(filename, { exact: true }) });
  await weir.openFlow(flow);
  await canvas.command("Start");
  await weir.call("POST", "/flows/test/ports/in?filename=orders.txt", lines.join("\n"));
  await expect(canvas.tag("done")).toContainText("1");
  await canvas.tag("done").dblclick();
  await canvas.dialog.getByRole("link", { name: "Lineage" }).click();

  await expect(event.getByLabel("Content")).toHaveText(lines.join("\n"));
  await expect(event.getByRole("button", { name: "Replay" })).toBeDisabled();
  await expect(graph.getByRole("region")).toHaveCount(6);
  await card("part-2").getByRole("button", { name: "ATTRIBUTES_MODIFIED" }).click();
  await expect(event.getByLabel("Attribute changes").getByRole("row")).toHaveText([
    /Attribute/,
    "filenameorders.txtpart-2",
    "notenot set<i>seen</i>",
  ]);
  await expect(event.getByLabel("Content")).toHaveText("<b>line 2</b>");
  await screenshot(page, "lineage");
  await graph.getByRole("button", { name: "8 more children" }).click();
  await expect(graph.getByRole("region")).toHaveCount(14);

  await page.getByRole("link", { name: "Flows" }).click();
  await weir.visit("flows/test");
  await canvas.box("split").click();
  await canvas.tab("Activity");
  await page.getByRole("link", { name: "Show its provenance events" }).click();
  const rows = page.getByLabel("Events").locator("tbody tr");
  await expect(rows).toHaveCount(14);
  await screenshot(page, "provenance");
  await page.getByLabel("Filename").fill("*orders*");
  await page.getByLabel("Event type").selectOption("DROP");
  await page.getByRole("button", { name: "Search" }).click();
  await expect(rows).toHaveCount(1);
  await rows.click();

  await event.getByRole("button", { name: "Replay" }).click();
  await canvas.dialog.getByRole("button", { name: "Replay" }).click();
  await expect(graph.getByRole("button", { name: /^REPLAY/ })).toHaveCount(2);
  await expect.poll(async () => (await weir.call("GET", "/flows/test/connections/done/queue")).match(/"size"/g)?.length).toBe(2);
  await page.getByTitle("Use the dark theme").click();
  await screenshot(page, "lineage-dark");
  await page.getByRole("link", { name: "Provenance" }).click();
  await expect(rows.first()).toBeVisible();
  await screenshot(page, "provenance-dark");
});
