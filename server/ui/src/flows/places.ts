import { useDraft } from "../draft/store";
import { href } from "../shell/place";

/** The address of a tab of the open flow, and of a group or a service on it. */
export function flowHref(tab: string, detail = ""): string {
  const { tenant, flow } = useDraft.getState().path;
  return href(tenant, "flows", flow, tab, ...(detail ? [detail] : []));
}
