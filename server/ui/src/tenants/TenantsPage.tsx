import { answer, api } from "../api/client";
import { useQuery } from "../api/useQuery";
import { AddByName } from "../kit/AddByName";
import { Failure } from "../kit/Failure";
import { duration, size } from "../kit/format";
import { attempt } from "../kit/notices";
import { Table } from "../kit/Table";
import { go, href } from "../shell/place";
import { Use } from "./UsageTab";

const refreshEvery = 5000;
const listTenants = () => answer(api.GET("/api/v1/tenants"));

async function create(tenant: string): Promise<void> {
  await answer(api.PUT("/api/v1/tenants/{tenant}", { params: { path: { tenant }, header: { "If-None-Match": "*" } }, body: {} }));
  go(tenant, "tenant");
}

/** For the operator. */
export function TenantsPage() {
  const tenants = useQuery(listTenants, refreshEvery);
  return (
    <main className="page stack">
      <div className="row">
        <h1 className="spacer">Tenants</h1>
        <AddByName noun="tenant" taken={tenants.data?.map(({ name }) => name) ?? []} onAdd={(name) => attempt(() => create(name))} />
      </div>
      <Failure error={tenants.error} />
      <Table
        label="Tenants"
        rows={tenants.data}
        keyOf={({ name }) => name}
        empty="There are no tenants."
        columns={[
          {
            title: "Name",
            cell: ({ name, suspended }) => (
              <>
                <a href={href(name, "tenant")}>
                  <strong>{name}</strong>
                </a>{" "}
                {suspended && <span className="chip bad">suspended</span>}
              </>
            ),
          },
          {
            title: "Memory",
            cell: ({ usage, quotas }) => <Use label="Memory" used={usage.memoryBytes} quota={quotas.memory} format={size} />,
          },
          { title: "Disk", cell: ({ usage, quotas }) => <Use label="Disk" used={usage.diskBytes} quota={quotas.disk} format={size} /> },
          { title: "CPU time", number: true, cell: ({ usage }) => duration(usage.cpuSeconds * 1000) },
          { title: "Flows", number: true, cell: ({ usage }) => usage.flows },
          { title: "Modules", number: true, cell: ({ usage }) => usage.modules },
        ]}
      />
    </main>
  );
}
