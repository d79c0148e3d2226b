import "./tenants.css";
import { useCallback } from "react";
import { answer, api } from "../api/client";
import type { TenantInfo } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { moment } from "../kit/format";
import { askingToForce, attempt, confirm } from "../kit/notices";
import { useMay } from "../session/session";
import { go, href } from "../shell/place";
import { AuditTab } from "./AuditTab";
import { CredentialsTab } from "./CredentialsTab";
import { LimitsTab } from "./LimitsTab";
import { MembersTab } from "./MembersTab";
import { TokensTab } from "./TokensTab";
import { UsageTab } from "./UsageTab";

const refreshEvery = 5000;
const tenantPath = "/api/v1/tenants/{tenant}";

export function TenantPage({ tenant, tab }: { tenant: string; tab: string }) {
  const {
    data: info,
    error,
    reload,
  } = useQuery(
    useCallback(() => answer(api.GET(tenantPath, { params: { path: { tenant } } })), [tenant]),
    refreshEvery,
  );
  const tabs = {
    usage: "Usage",
    limits: "Quotas and grants",
    ...(useMay("admin") && { tokens: "Tokens", members: "Members", credentials: "Credentials", audit: "Audit log" }),
  };
  return (
    <main className="page stack">
      <div className="row">
        <h1 className="spacer clip">{tenant}</h1>
        {useMay("operator") && info && <OperatorActions info={info} onChange={reload} />}
      </div>
      <Failure error={error} />
      {info?.suspended && (
        <p className="note bad">
          Suspended since {moment(info.suspended.since)}. {info.suspended.reason}
        </p>
      )}
      <nav className="tabs ruled" aria-label="Tenant">
        {Object.entries(tabs).map(([key, title]) => (
          <a key={key} href={href(tenant, "tenant", key)} aria-current={key === tab ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
      {tab === "usage" && info && <UsageTab info={info} />}
      {tab === "limits" && info && <LimitsTab info={info} onChange={reload} />}
      {tab === "tokens" && <TokensTab tenant={tenant} />}
      {tab === "members" && <MembersTab tenant={tenant} />}
      {tab === "credentials" && <CredentialsTab tenant={tenant} />}
      {tab === "audit" && <AuditTab tenant={tenant} />}
    </main>
  );
}

function OperatorActions({ info: { name, suspended }, onChange }: { info: TenantInfo; onChange: () => void }) {
  const path = { tenant: name };
  const toggle = async () => {
    if (suspended) await answer(api.POST(`${tenantPath}/resume`, { params: { path } }));
    else if (
      await confirm({
        title: `Suspend ${name}?`,
        body: "Its flows stop and its tokens are refused. Its data stays.",
        label: "Suspend",
        danger: true,
      })
    ) {
      await answer(api.POST(`${tenantPath}/suspend`, { params: { path }, body: {} }));
    }
    onChange();
  };
  const remove = async () => {
    if (
      !(await confirm({
        title: `Delete ${name}?`,
        body: "Its flows, modules, tokens and files go with it.",
        label: "Delete",
        danger: true,
      }))
    )
      return;
    await askingToForce(async (force) => {
      await answer(api.DELETE(tenantPath, { params: { path, query: { force } } }));
      go("default", "tenants");
    });
  };
  return (
    <>
      <Button onClick={() => attempt(toggle)}>{suspended ? "Resume" : "Suspend"}</Button>
      <Button tone="danger" onClick={() => attempt(remove)}>
        Delete
      </Button>
    </>
  );
}
