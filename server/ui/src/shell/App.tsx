import "./shell.css";
import { FlowPage } from "../flows/FlowPage";
import { FlowsPage } from "../flows/FlowsPage";
import { Notices } from "../kit/notices";
import { LogsPage } from "../logs/LogsPage";
import { ModulePage } from "../modules/ModulePage";
import { ModulesPage } from "../modules/ModulesPage";
import { LineagePage } from "../provenance/LineagePage";
import { SearchPage } from "../provenance/SearchPage";
import { useSession } from "../session/session";
import { SignIn } from "../session/SignIn";
import { TenantPage } from "../tenants/TenantPage";
import { TenantsPage } from "../tenants/TenantsPage";
import { usePlace } from "./place";
import { TopBar } from "./TopBar";

export function App() {
  const who = useSession((session) => session.who);
  const [named, page = "flows", ...rest] = usePlace();
  if (!who) return <SignIn />;
  const tenant = who.tenant ?? (named || "default");
  return (
    <div className="shell">
      <TopBar tenant={tenant} page={page} />
      <Page key={tenant} tenant={tenant} page={page} rest={rest} />
      <Notices />
    </div>
  );
}

function Page({ tenant, page, rest }: { tenant: string; page: string; rest: string[] }) {
  const [name, second, third = ""] = rest;
  switch (page) {
    case "flows":
      return name ? (
        <FlowPage key={name} tenant={tenant} name={name} tab={second ?? "canvas"} detail={third} />
      ) : (
        <FlowsPage tenant={tenant} />
      );
    case "modules":
      return name ? <ModulePage key={name} tenant={tenant} name={name} version={second ?? ""} /> : <ModulesPage tenant={tenant} />;
    case "provenance":
      return name && name !== "search" ? (
        <LineagePage key={rest.join("/")} tenant={tenant} uuid={name} event={second} />
      ) : (
        <SearchPage key={second} tenant={tenant} filters={second ?? ""} />
      );
    case "logs":
      return <LogsPage tenant={tenant} />;
    case "tenant":
      return <TenantPage tenant={tenant} tab={name ?? "usage"} />;
    case "tenants":
      return <TenantsPage />;
    default:
      return <p className="empty">There is no such page.</p>;
  }
}
