import type { Page } from "@playwright/test";
import { readFile } from "node:fs/promises";
import type { Draft } from "../src/api/schema";
import { allGroups, boxes } from "../src/draft/model";
import { screenshot, test } from "./weir";

const runs = 5;
const framesPanned = 120;

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/** Gives the milliseconds from the start of the page's load until the frame after its boxes and tags exist. */
function timeOpening(count: number): void {
  Object.assign(window, {
    opened: new Promise((resolve) => {
      const look = () => {
        const drawn = document.querySelectorAll(".box").length >= count && document.querySelector(".tag");
        requestAnimationFrame(drawn ? () => resolve(performance.now()) : look);
      };
      look();
    }),
  });
}

/** Drags the view by some pixels in each frame, and gives the time of each. */
function pan(page: Page): Promise<number[]> {
  return page.locator(".react-flow__pane").evaluate(async (pane, frames) => {
    const mouse = (type: string, step: number) =>
      pane.dispatchEvent(
        new MouseEvent(type, { bubbles: true, view: window, clientX: 600 + 150 * Math.sin(step / 10), clientY: 400 + step }),
      );
    const times = [];
    mouse("mousedown", 0);
    for (let step = 0, last = await new Promise(requestAnimationFrame); step < frames; step++) {
      mouse("mousemove", step);
      const now = await new Promise(requestAnimationFrame);
      times.push(now - last);
      last = now;
    }
    mouse("mouseup", frames);
    return times;
  }, framesPanned);
}

test("the fullest group of FLOW is opened and panned", async ({ weir, page }) => {
  await weir.call("PUT", "/flows/test?allowInvalid=true", await readFile(process.env.FLOW ?? ""));
  const groups = allGroups((JSON.parse(await weir.call("GET", "/flows/test/draft")) as Draft).flow);
  const fullest = groups.reduce((most, group) => (boxes(group).length > boxes(most).length ? group : most));
  await weir.visit(`flows/test/canvas/${encodeURIComponent(fullest.id)}`);
  await page.locator(".box").first().waitFor();
  await page.addInitScript(timeOpening, boxes(fullest).length);
  const openings = [];
  for (let run = 0; run < runs; run++) {
    await page.reload();
    openings.push(await page.evaluate(() => (window as unknown as { opened: Promise<number> }).opened));
  }
  await page.waitForTimeout(1500);
  await screenshot(page, "largest");
  const frames = await pan(page);
  const rate = (1000 * frames.length) / frames.reduce((sum, time) => sum + time);
  console.log(`${groups.flatMap(boxes).length} boxes in all, ${boxes(fullest).length} shown`);
  console.log(
    `opens in ${median(openings).toFixed(0)} ms; pans at ${rate.toFixed(0)} frames/s, the slowest in ${Math.max(...frames).toFixed(0)} ms`,
  );
});
