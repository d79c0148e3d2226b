import { useCallback } from "react";
import { answer, api } from "../api/client";
import type { Member } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { SelectField, TextField } from "../kit/Field";
import { Collection } from "./Collection";
import { peopleRoles } from "./TokensTab";

const membersPath = "/api/v1/tenants/{tenant}/members";
const nameOf = ({ claim, value }: Member) => `${claim}=${value}`;

export function MembersTab({ tenant }: { tenant: string }) {
  const load = useCallback(() => answer(api.GET(membersPath, { params: { path: { tenant } } })), [tenant]);
  const list = useQuery(load);
  // The whole list is replaced, so it is read again first.
  const replace = async (member: Member, kept: Member[]) => {
    const others = (await load()).filter((other) => nameOf(other) !== nameOf(member));
    await answer(api.PUT(membersPath, { params: { path: { tenant } }, body: [...others, ...kept] }));
  };
  return (
    <Collection<Member, Member>
      noun="member"
      explanation="Members sign in through the server's OIDC provider, if it has one."
      consequence="The sessions that it began end."
      list={list}
      keyOf={nameOf}
      nameOf={nameOf}
      columns={[
        { title: "Claim", cell: ({ claim }) => claim },
        { title: "Value", cell: ({ value }) => value },
        { title: "Role", cell: ({ role }) => role },
      ]}
      blank={{ claim: "email", value: "", role: "viewer" }}
      form={(member, set) => (
        <>
          <TextField
            label="Claim"
            required
            help="Of the ID token, such as `email`, `groups` or `sub`."
            value={member.claim}
            onChange={(claim) => set({ claim })}
          />
          <TextField label="Value" required value={member.value} onChange={(value) => set({ value })} />
          <SelectField label="Role" choices={peopleRoles} value={member.role} onChange={(role) => set({ role })} />
        </>
      )}
      add={(member) => replace(member, [member])}
      remove={(member) => replace(member, [])}
    />
  );
}
