import "./shell.css";
import { FlowPage } from "../flows/FlowPage";
import { FlowsPage } from "../flows/FlowsPage";
import { Notices } from "../kit/notices";
import { useSession } from "../session/session";
import { SignIn } from "../session/SignIn";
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
  const [name, tab = "canvas", detail = ""] = rest;
  switch (page) {
    case "flows":
      return name ? <FlowPage key={name} tenant={tenant} name={name} tab={tab} detail={detail} /> : <FlowsPage tenant={tenant} />;
    default:
      return <p className="empty">There is no such page.</p>;
  }
}
