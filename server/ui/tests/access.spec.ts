import { expect } from "@playwright/test";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { screenshot, Tenant, test, withServer } from "./weir";

test("the operator manages a tenant, its limits and its tokens", async ({ weir, page }) => {
  const dialog = page.getByRole("dialog");
  await weir.visit("tenants");
  await page.getByLabel("Name of a new tenant").fill("acme");
  await screenshot(page, "tenants");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Quotas and grants" }).click();
  await page.getByLabel("Memory").fill("256 MiB");
  await page.getByLabel("HTTP hosts").fill("api.example.com:443");
  await screenshot(page, "limits");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("status")).toContainText("Saved");
  expect(await new Tenant(page, weir.url, "acme").call("GET", "")).toMatch(/"memory":268435456.*api.example.com:443/);
  await page.getByRole("link", { name: "Usage" }).click();
  await expect(page.getByText("of 256 MiB")).toBeVisible();
  await screenshot(page, "usage");

  await page.getByRole("link", { name: "Tokens" }).click();
  await page.getByRole("button", { name: "New token" }).click();
  await dialog.getByLabel("Name").fill("dashboard");
  await dialog.getByRole("button", { name: "Create" }).click();
  const headers = { Authorization: `Bearer ${await dialog.getByLabel("Token", { exact: true }).inputValue()}` };
  const status = async () => (await fetch(`${weir.url}/api/v1/tenants/acme/flows`, { headers })).status;
  expect(await status()).toBe(200);
  await page.keyboard.press("Escape");
  await screenshot(page, "tokens");
  await page.getByTitle("Remove dashboard").click();
  await dialog.getByRole("button", { name: "Remove" }).click();
  await expect.poll(status).toBe(401);

  await page.getByRole("link", { name: "Credentials" }).click();
  await page.getByRole("button", { name: "New credential" }).click();
  for (const [label, value] of Object.entries({ Name: "billing", Origin: "https://api.example.com", Value: "Bearer a-long-key" }))
    await dialog.getByLabel(label).fill(value);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row", { name: "billing" })).toContainText("Authorization");
  await page.getByRole("link", { name: "Audit log" }).click();
  await expect(page.getByRole("row", { name: "revokeToken" })).toBeVisible();
  await screenshot(page, "audit");
});

test("a sign-in link works once, and leaves the address", async ({ page }) => {
  await withServer(["--sign-in-link"], async (url, lines) => {
    const link = String((await lines.next()).value).replace(/.* /, "");
    await page.goto(link);
    await expect(page.getByRole("heading", { name: "Flows" })).toBeVisible();
    expect(page.url()).toBe(`${url}/`);
    await page.getByTitle("Sign out").click();
    await expect(page.getByLabel("Token")).toBeVisible();
    await page.goto(link);
    await expect(page.getByRole("alert")).toContainText("has been used");
    await screenshot(page, "sign-in");
  });
});

/** An OIDC provider on loopback, which signs in whoever proves the code's challenge. */
async function startProvider() {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
  let challenge: string | null = null;
  const answer = (path: string, form: URLSearchParams): object => {
    if (path === "/keys") return { keys: [publicKey.export({ format: "jwk" })] };
    if (path !== "/token")
      return { issuer, authorization_endpoint: `${issuer}/auth`, token_endpoint: `${issuer}/token`, jwks_uri: `${issuer}/keys` };
    if (
      createHash("sha256")
        .update(form.get("code_verifier") ?? "")
        .digest("base64url") !== challenge
    )
      return { error: "invalid_grant" };
    const claims = `${encoded({ alg: "RS256" })}.${encoded({ iss: issuer, aud: "weir", sub: "analyst", exp: Math.round(Date.now() / 1000) + 600 })}`;
    return { access_token: "unused", id_token: `${claims}.${sign("sha256", Buffer.from(claims), privateKey).toString("base64url")}` };
  };
  const server = createServer((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? "", issuer);
    if (pathname === "/auth") {
      challenge = query.get("code_challenge");
      response.writeHead(302, { Location: `${query.get("redirect_uri") ?? ""}?code=granted&state=${query.get("state") ?? ""}` }).end();
    } else {
      void text(request).then((body) =>
        response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(answer(pathname, new URLSearchParams(body)))),
      );
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return issuer;
}

test("a member signs in through the OIDC provider, and returns to the page", async ({ page }) => {
  await withServer(["--oidc-issuer", await startProvider(), "--oidc-client-id", "weir"], async (url) => {
    await new Tenant(page, url, "default").visit("tenant/members");
    await page.getByRole("button", { name: "New member" }).click();
    await page.getByLabel("Claim").fill("sub");
    await page.getByLabel("Value").fill("analyst");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("row", { name: "analyst" })).toContainText("viewer");
    await page.getByRole("link", { name: "Modules" }).click();
    await page.getByTitle("Sign out").click();

    await page.getByRole("button", { name: "Continue at" }).click();
    await expect(page.getByRole("banner")).toContainText("analyst");
    expect(page.url()).toBe(`${url}/#/default/modules`);
    await expect(page.getByRole("link", { name: "Logs" })).toHaveCount(0);
  });
});
