import { useCallback } from "react";
import { answer, api } from "../api/client";
import { useQuery } from "../api/useQuery";
import { Failure } from "../kit/Failure";
import { moment } from "../kit/format";
import { Table } from "../kit/Table";

const max = 200;

export function AuditTab({ tenant }: { tenant: string }) {
  const log = useQuery(
    useCallback(() => answer(api.GET("/api/v1/tenants/{tenant}/audit", { params: { path: { tenant }, query: { max } } })), [tenant]),
  );
  return (
    <>
      <p className="muted">
        The last {max} changes, newest first. <code>weir tenant audit</code> lists earlier ones.
      </p>
      <Failure error={log.error} />
      <Table
        label="Changes"
        rows={log.data?.toReversed()}
        keyOf={({ number }) => number}
        empty="Nothing has been changed yet."
        columns={[
          { title: "Time", cell: ({ time }) => moment(time) },
          { title: "Who", cell: ({ actor, address }) => <span title={address}>{actor}</span> },
          { title: "Action", cell: ({ action }) => action },
          {
            title: "Target",
            cell: ({ target, detail }) => (
              <>
                {target} <span className="muted">{detail}</span>
              </>
            ),
          },
          {
            title: "Status",
            number: true,
            cell: ({ status }) => (
              <span className={status >= 200 && status < 400 ? "chip good" : "chip bad"}>{status || "unfinished"}</span>
            ),
          },
        ]}
      />
    </>
  );
}
