import { useCallback } from "react";
import { answer, api } from "../api/client";
import type { Credential, CredentialInfo } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { Field, TextField } from "../kit/Field";
import { moment } from "../kit/format";
import { Collection } from "./Collection";

const credentialPath = "/api/v1/tenants/{tenant}/credentials/{credential}";

export function CredentialsTab({ tenant }: { tenant: string }) {
  const list = useQuery(
    useCallback(() => answer(api.GET("/api/v1/tenants/{tenant}/credentials", { params: { path: { tenant } } })), [tenant]),
  );
  return (
    <Collection<CredentialInfo, Credential & { name: string }>
      noun="credential"
      explanation="A credential is a header that the host adds to HTTP requests for one origin. A module can use it but not read it."
      consequence="Components that were granted it become invalid."
      list={list}
      keyOf={({ name }) => name}
      nameOf={({ name }) => name}
      columns={[
        { title: "Name", cell: ({ name }) => name },
        { title: "Origin", cell: ({ origin }) => origin },
        { title: "Header", cell: ({ header }) => header },
        { title: "Saved", cell: ({ saved }) => moment(saved) },
      ]}
      blank={{ name: "", origin: "", value: "" }}
      form={(credential, set) => (
        <>
          <TextField label="Name" required help="One that exists is replaced." value={credential.name} onChange={(name) => set({ name })} />
          <TextField
            label="Origin"
            required
            placeholder="https://api.example.com"
            value={credential.origin}
            onChange={(origin) => set({ origin })}
          />
          <TextField label="Header" placeholder="Authorization" value={credential.header} onChange={(header) => set({ header })} />
          <Field label="Value" required>
            {(id) => (
              <input
                id={id}
                type="password"
                autoComplete="new-password"
                required
                value={credential.value}
                onChange={({ target }) => set({ value: target.value })}
              />
            )}
          </Field>
        </>
      )}
      add={({ name, ...body }) => answer(api.PUT(credentialPath, { params: { path: { tenant, credential: name } }, body }))}
      remove={({ name }) => answer(api.DELETE(credentialPath, { params: { path: { tenant, credential: name } } }))}
    />
  );
}
