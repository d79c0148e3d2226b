import { expect } from "@playwright/test";
import { readFile } from "node:fs/promises";
import { Canvas } from "./canvas";
import { screenshot, test } from "./weir";

function scripted(body: string, settings: object = {}): string {
  return JSON.stringify({
    inputPorts: [{ name: "in" }],
    outputPorts: [{ name: "out" }],
    processors: [
      { name: "script", type: "ExecuteScript", properties: { "Script Engine": "JavaScript", "Script Body": body }, ...settings },
    ],
    connections: [
      { name: "waiting", from: "in", to: "script" },
      { name: "again", from: "script", relationships: ["failure"], to: "script" },
      { name: "done", from: "script", relationships: ["success"], to: "out" },
    ],
  });
}

test("a penalty and a yield count down", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  const body =
    "const file = session.get();\nif (file) {\n  session.transfer(session.penalize(file), REL_FAILURE);\n  context.yield();\n}\n";
  await weir.openFlow(scripted(body, { penaltyDuration: "50 min", yieldDuration: "40 min" }));
  await canvas.command("Start");
  await canvas.send("in", "later");
  await expect(canvas.box("script")).toContainText("Yielded 39m");
  for (const countdown of [canvas.tag("again").locator("time"), canvas.box("script").locator("time")]) {
    const seconds = async () => (await countdown.innerText()).split(" ").reduce((sum, part) => sum * 60 + parseInt(part), 0);
    const first = await seconds();
    await expect.poll(seconds).toBeLessThan(first);
  }
  await canvas.box("script").click();
  await expect(canvas.inspector.getByRole("textbox", { name: "Script Body" })).toContainText("session.penalize");
  await page.getByTitle("Use the dark theme").click();
  await screenshot(page, "penalty-dark");

  await canvas.tag("again").click();
  await expect(canvas.inspector.getByLabel("Queue", { exact: true })).toContainText(/Longest wait\d+s/);
  await screenshot(page, "connection");
  await canvas.tag("again").dblclick();
  await canvas.dialog.getByRole("button", { name: "Lift penalty" }).click();
  await expect(canvas.tag("again").locator("time")).toHaveCount(0);
});

test("a quarantined FlowFile is requeued after the script is mended", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  await weir.openFlow(scripted("const file = session.get();\nif (file) mistake();", { penaltyDuration: "1 ms", yieldDuration: "1 ms" }));
  await canvas.command("Start");
  await canvas.send("in", "poison");
  await expect(canvas.tag("waiting")).toContainText("1 quarantined");
  await canvas.box("script").click();
  await canvas.tab("Activity");
  await expect(canvas.inspector).toContainText("mistake");
  await expect(canvas.inspector.getByLabel("Totals")).toContainText(/Penalized2 FlowFiles.*CPU time[\d.]+ m?s/);
  await screenshot(page, "activity");
  await canvas.tab("Properties");
  await canvas.inspector.getByRole("textbox", { name: "Script Body" }).press("Control+a");
  await page.keyboard.press("Delete");
  await page.keyboard.insertText("const file = session.get(); if (file) session.transfer(file, REL_SUCCESS);");
  await canvas.apply();
  await canvas.tag("waiting").dblclick();
  await expect(canvas.dialog.getByLabel("FlowFile", { exact: true })).toContainText("mistake");
  await screenshot(page, "quarantine");
  await canvas.dialog.getByRole("button", { name: "Requeue", exact: true }).click();
  await expect(canvas.tag("done")).toContainText("6 B");
});

test("markup stays text, and a download is not rendered", async ({ weir, page }) => {
  const canvas = new Canvas(page);
  const markup = `<img src=x onerror=alert(1)><script>alert(2)</script>`;
  await weir.openFlow(
    JSON.stringify({
      labels: [{ text: markup }],
      inputPorts: [{ name: "in" }],
      outputPorts: [{ name: "out" }],
      processors: [
        { id: "log", name: markup, comments: markup, type: "LogMessage", properties: { "Log Level": "warn", "Log Message": markup } },
      ],
      connections: [
        { from: "in", to: "log" },
        { name: `done ${markup}`, from: "log", relationships: ["success"], to: "out" },
      ],
    }),
  );
  await canvas.command("Start");
  await weir.call(
    "POST",
    `/flows/test/ports/in?${new URLSearchParams({ [markup]: markup, filename: "page.html", "mime.type": "text/html" })}`,
    markup,
  );
  await expect(canvas.box(markup)).toContainText(markup);
  await expect(canvas.box("Label")).toHaveText(markup);
  await expect(canvas.inspector.locator(".note")).toContainText(`${markup}: ${markup}`);
  await canvas.tag("done").dblclick();
  await expect(canvas.dialog.getByLabel("Content")).toHaveText(markup);
  await expect(canvas.dialog.getByRole("row", { name: markup })).toHaveText(markup + markup);
  await expect(page.locator("main :is(img, script)")).toHaveCount(0);

  const [saved] = await Promise.all([page.waitForEvent("download"), canvas.dialog.getByTitle("Download").click()]);
  expect(await readFile(await saved.path(), "utf8")).toBe(markup);
  expect(page.context().pages()).toHaveLength(1);

  await weir.visit("logs");
  await expect(page.getByRole("row", { name: "warn" })).toContainText(`test / ${markup}${markup}`);
  await screenshot(page, "logs");

  const policy = (await fetch(weir.url)).headers.get("Content-Security-Policy");
  expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self';");
  expect(policy).not.toContain("unsafe");
});
