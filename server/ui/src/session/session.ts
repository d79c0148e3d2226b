import { create } from "zustand";
import { answer, api } from "../api/client";
import type { Role, TokenInfo } from "../api/schema";

// The token lasts as long as the tab, and no request carries it unasked, as a cookie would be.
const storageKey = "weir-token";

interface Session {
  token: string | null;
  who?: TokenInfo;
  /** Set once the server has stopped taking the token. */
  ended?: boolean;
}

export const useSession = create<Session>(() => ({ token: sessionStorage.getItem(storageKey) }));

api.use({
  onRequest({ request }) {
    const { token } = useSession.getState();
    if (token && !request.headers.has("Authorization")) request.headers.set("Authorization", `Bearer ${token}`);
  },
  onResponse({ request, response }) {
    if (response.status === 401 && request.headers.get("Authorization") === `Bearer ${useSession.getState().token ?? ""}`) {
      if (useSession.getState().who) useSession.setState({ ended: true });
      forget();
    }
  },
});

const ranks = ["viewer", "editor", "admin", "operator"] as const satisfies Role[];
export type Rank = (typeof ranks)[number];

export function reaches(role: Role | undefined, least: Rank): boolean {
  return ranks.findIndex((rank) => rank === role) >= ranks.indexOf(least);
}

/** Says whether the user has at least a role. It only hides what the server would refuse. */
export function useMay(least: Rank): boolean {
  return useSession((session) => reaches(session.who?.role, least));
}

export async function signIn(token: string): Promise<void> {
  const who = await answer(api.GET("/api/v1/whoami", { headers: { Authorization: `Bearer ${token}` } }));
  if (!reaches(who.role, "viewer")) throw new Error(`The role ${who.role} only moves data. The canvas needs at least a viewer's token.`);
  sessionStorage.setItem(storageKey, token);
  useSession.setState({ token, who });
}

export async function signOut(): Promise<void> {
  if (useSession.getState().who?.subject) await api.DELETE("/api/v1/login");
  forget();
  location.reload();
}

function forget(): void {
  sessionStorage.removeItem(storageKey);
  useSession.setState({ token: null, who: undefined });
}
