import { test as base, expect, type Page } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const adminToken = "the-admin-token";

/** The path of something that `make browser` has built. */
export const built = (name: string) => join(process.env.WEIR_BIN ?? "../../bin", name);

type Work = (url: string, lines: AsyncIterator<string>) => Promise<void>;

/** Runs `weir serve` on loopback for as long as work takes, and gives it the address and the server's output. */
export function withServer(flags: string[], work: Work): Promise<void> {
  return withProgram("weir", ["serve", ...flags], work);
}

export async function withProgram(program: "weir" | "demo", words: string[], work: Work): Promise<void> {
  const data = await mkdtemp(join(tmpdir(), "weir-browser-"));
  const env = { ...process.env, WEIR_ADMIN_TOKEN: adminToken };
  const server = spawn(built(program), [...words, "--listen", "127.0.0.1:0", "--data", data], { env, stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(server, "exit");
  try {
    const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
    const greeting = String((await lines.next()).value);
    expect(greeting).toContain("listening on");
    await work(greeting.replace(/.* /, ""), lines);
  } finally {
    server.kill();
    await ended;
    await rm(data, { recursive: true });
  }
}

/** One test's own tenant, through the API and in the browser. */
export class Tenant {
  constructor(
    readonly page: Page,
    readonly url: string,
    readonly name: string,
  ) {}

  async call(method: string, path: string, body?: BodyInit): Promise<string> {
    const response = await fetch(`${this.url}/api/v1/tenants/${this.name}${path}`, {
      method,
      body,
      headers: { Authorization: `Bearer ${adminToken}` },
    });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return text;
  }

  /** Signs in, unless the tab already is, and goes to a page. */
  async visit(place: string, token = adminToken): Promise<void> {
    const first = this.page.url() === "about:blank";
    await this.page.goto(`${this.url}/#/${this.name}/${place}`);
    if (!first) return;
    await this.page.getByLabel("Token").fill(token);
    await this.page.getByRole("button", { name: "Sign in", exact: true }).click();
  }

  async openFlow(source: string): Promise<void> {
    await this.call("PUT", "/flows/test", source);
    await this.visit("flows/test");
  }
}

/** Saves a picture of the page if SCREENSHOTS names a directory. */
export async function screenshot(page: Page, name: string): Promise<void> {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

let tenants = 0;

/** Every test also fails if the page throws, breaks its content security policy or asks another host for anything. */
export const test = base.extend<{ weir: Tenant }, { server: string }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  server: [({}, provide) => withServer([], provide), { scope: "worker", timeout: 120_000 }],
  weir: async ({ page, server }, provide) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => void (dialog.type() === "beforeunload" ? dialog.accept() : faults.push(dialog.message())));
    page.on(
      "console",
      (message) => message.type() === "error" && !message.text().includes("Failed to load resource") && faults.push(message.text()),
    );
    page.on("request", (request) => new URL(request.url()).origin === server || faults.push(`asked for ${request.url()}`));
    const tenant = new Tenant(page, server, `tenant-${++tenants}`);
    await tenant.call("PUT", "", "{}");
    await provide(tenant);
    expect(faults).toEqual([]);
  },
});
