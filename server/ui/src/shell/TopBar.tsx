import { LogOut, Moon, Sun } from "lucide-react";
import { answer, api } from "../api/client";
import { useQuery } from "../api/useQuery";
import { Button } from "../kit/Button";
import { attempt } from "../kit/notices";
import { type Rank, reaches, signOut, useMay, useSession } from "../session/session";
import logo from "./logo.svg";
import { go, href } from "./place";
import { switchTheme, useTheme } from "./theme";

const pages: { page: string; title: string; least: Rank }[] = [
  { page: "flows", title: "Flows", least: "viewer" },
  { page: "modules", title: "Modules", least: "viewer" },
  { page: "provenance", title: "Provenance", least: "editor" },
  { page: "logs", title: "Logs", least: "editor" },
  { page: "tenant", title: "Tenant", least: "viewer" },
  { page: "tenants", title: "All tenants", least: "operator" },
];

export function TopBar({ tenant, page }: { tenant: string; page: string }) {
  const who = useSession((session) => session.who);
  const dark = useTheme() === "dark";
  return (
    <header className="top-bar">
      <a className="brand" href={href(tenant, "flows")}>
        <img src={logo} alt="" width={22} height={22} /> Weir
      </a>
      {useMay("operator") ? <TenantPicker tenant={tenant} page={page} /> : <span className="chip">{tenant}</span>}
      <nav className="tabs" aria-label="Pages">
        {pages
          .filter(({ least }) => reaches(who?.role, least))
          .map((entry) => (
            <a key={entry.page} href={href(tenant, entry.page)} aria-current={entry.page === page ? "page" : undefined}>
              {entry.title}
            </a>
          ))}
      </nav>
      <span className="spacer" />
      <span className="muted">{who?.name ?? who?.role}</span>
      <Button tone="quiet" icon={dark ? Sun : Moon} title={dark ? "Use the light theme" : "Use the dark theme"} onClick={switchTheme} />
      <Button tone="quiet" icon={LogOut} title="Sign out" onClick={() => attempt(signOut)} />
    </header>
  );
}

const listTenants = () => answer(api.GET("/api/v1/tenants"));

function TenantPicker({ tenant, page }: { tenant: string; page: string }) {
  const tenants = useQuery(listTenants);
  const names = new Set([...(tenants.data?.map((info) => info.name) ?? []), tenant]);
  return (
    <select
      aria-label="Tenant"
      value={tenant}
      onPointerEnter={tenants.reload}
      onFocus={tenants.reload}
      onChange={(event) => go(event.target.value, page)}
    >
      {[...names].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
