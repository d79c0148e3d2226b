import { answer, api } from "../api/client";
import type { LoginRequest, LoginTerms } from "../api/schema";
import { signIn, useSession } from "./session";

const storageKey = "weir-sign-in";

/** What is remembered while the user is at the OIDC provider. */
interface Departure {
  tenant: string;
  state: string;
  codeVerifier: string;
  place: string;
}

const redirectUrl = location.origin + location.pathname;

function base64Url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

const secret = () => base64Url(crypto.getRandomValues(new Uint8Array(32)));

export async function leaveForProvider(terms: LoginTerms, tenant: string): Promise<void> {
  const departure: Departure = { tenant, state: secret(), codeVerifier: secret(), place: location.hash };
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(departure.codeVerifier));
  const url = new URL(terms.authorizationUrl);
  const query = {
    response_type: "code",
    client_id: terms.clientId,
    scope: terms.scopes.join(" "),
    redirect_uri: redirectUrl,
    state: departure.state,
    code_challenge: base64Url(new Uint8Array(challenge)),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  sessionStorage.setItem(storageKey, JSON.stringify(departure));
  location.assign(url);
}

/** Takes a sign-in link or the provider's answer out of the address. */
function takeProof(): LoginRequest | undefined {
  const link = /^#link=(.+)/.exec(location.hash)?.[1];
  const query = new URLSearchParams(location.search);
  if (!link && !query.has("state")) return undefined;
  const departure = JSON.parse(sessionStorage.getItem(storageKey) ?? "null") as Departure | null;
  sessionStorage.removeItem(storageKey);
  location.replace(`#${departure?.place.slice(1) ?? ""}`);
  history.replaceState(null, "", redirectUrl + location.hash);
  if (link) return { link };
  if (departure?.state !== query.get("state")) throw new Error("That sign-in did not begin in this tab. Try again.");
  const code = query.get("code");
  if (!code) throw new Error(`The provider refused: ${query.get("error_description") ?? query.get("error") ?? "it sent no code"}`);
  return { tenant: departure.tenant, code, codeVerifier: departure.codeVerifier, redirectUrl };
}

/** Signs in with whatever the page was opened with: a link, the provider's answer, or the tab's token. */
export async function enter(): Promise<void> {
  const proof = takeProof();
  const token = proof ? (await answer(api.POST("/api/v1/login", { body: proof }))).token : useSession.getState().token;
  if (token) await signIn(token);
}

// A link that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#link=") && location.reload());
