import { useCallback, useState } from "react";
import { answer, api } from "../api/client";
import type { Role, TokenInfo, TokenRequest } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { Dialog } from "../kit/Dialog";
import { Field, SelectField, TextField } from "../kit/Field";
import { moment } from "../kit/format";
import { ListField } from "../kit/ListField";
import { Collection } from "./Collection";

export const peopleRoles: [Role, string][] = [
  ["viewer", "viewer: reads flows and their status"],
  ["editor", "editor: also changes them, and sees their data"],
  ["admin", "admin: also manages access"],
];

const dataRoles: [Role, string][] = [
  ["sender", "sender: sends to input ports"],
  ["receiver", "receiver: takes from output ports"],
  ["data", "data: both, on named ports"],
];

const movesData = (role: Role) => dataRoles.some(([name]) => name === role);

export function TokensTab({ tenant }: { tenant: string }) {
  const list = useQuery(useCallback(() => answer(api.GET("/api/v1/tenants/{tenant}/tokens", { params: { path: { tenant } } })), [tenant]));
  const [minted, setMinted] = useState<string>();
  const mint = async ({ ports, ...request }: TokenRequest) => {
    const body = { ...request, ports: movesData(request.role) && ports?.length ? ports : undefined };
    setMinted((await answer(api.POST("/api/v1/tenants/{tenant}/tokens", { params: { path: { tenant } }, body }))).token);
  };
  return (
    <>
      <Collection<TokenInfo, TokenRequest>
        noun="token"
        explanation="A token lets a program or a person in with one role."
        consequence="It fails from the next request on."
        list={list}
        keyOf={({ id }) => id}
        nameOf={({ name, id }) => name ?? id}
        columns={[
          {
            title: "Name",
            cell: ({ name, id, subject }) => (
              <>
                {name ?? id} {subject && <span className="chip plain">session</span>}
              </>
            ),
          },
          { title: "Role", cell: ({ role, ports }) => [role, ports?.join(", ")].filter(Boolean).join(": ") },
          { title: "Created", cell: ({ created }) => created && moment(created) },
          { title: "Expires", cell: ({ expires }) => (expires ? moment(expires) : "Never") },
        ]}
        blank={{ role: "viewer" }}
        form={(request, set) => (
          <>
            <TextField label="Name" help="Revisions and the audit log show it." value={request.name} onChange={(name) => set({ name })} />
            <SelectField label="Role" choices={[...peopleRoles, ...dataRoles]} value={request.role} onChange={(role) => set({ role })} />
            {movesData(request.role) && (
              <ListField
                label="Only these ports"
                placeholder="flow/port"
                value={request.ports ?? []}
                onChange={(ports) => set({ ports })}
              />
            )}
            <TextField
              label="Expires in"
              placeholder="Never"
              help="Such as `30 days`."
              value={request.expiresIn}
              onChange={(expiresIn) => set({ expiresIn })}
            />
          </>
        )}
        add={mint}
        remove={({ id }) => answer(api.DELETE("/api/v1/tenants/{tenant}/tokens/{token}", { params: { path: { tenant, token: id } } }))}
      />
      {minted && (
        <Dialog title="Copy the token now" onClose={() => setMinted(undefined)}>
          <Field label="Token" help="The server keeps only its hash, so it cannot be shown again.">
            {(id) => <input id={id} className="mono" readOnly value={minted} onFocus={({ target }) => target.select()} />}
          </Field>
        </Dialog>
      )}
    </>
  );
}
