import "./session.css";
import { type SubmitEvent, useState } from "react";
import { answer, api } from "../api/client";
import { useQuery } from "../api/useQuery";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { Field, TextField } from "../kit/Field";
import logo from "../shell/logo.svg";
import { usePlace } from "../shell/place";
import { enter, leaveForProvider } from "./entry";
import { signIn, useSession } from "./session";

const entering = enter().then(() => true);
const awaitEntry = () => entering;
const findProvider = () => answer(api.GET("/api/v1/login"));
const sessionEnded = new Error("Your session has expired, or its token was revoked. Sign in again to go on where you were.");

export function SignIn() {
  const entry = useQuery(awaitEntry);
  const ended = useSession((session) => session.ended);
  return (entry.data ?? entry.error) ? <Forms firstError={ended ? sessionEnded : entry.error} /> : null;
}

function Forms({ firstError }: { firstError: unknown }) {
  const provider = useQuery(findProvider).data;
  const [token, setToken] = useState("");
  const [tenant, setTenant] = useState(usePlace()[0]);
  const [error, setError] = useState(firstError);
  const submitting = (work: () => Promise<void>) => (event: SubmitEvent) => {
    event.preventDefault();
    work().catch(setError);
  };
  return (
    <main className="sign-in">
      <div className="card stack">
        <h1 className="row">
          <img src={logo} alt="" width={32} height={32} /> Sign in to Weir
        </h1>
        <Failure error={error} />
        {provider && (
          <form className="stack" onSubmit={submitting(() => leaveForProvider(provider, tenant ?? ""))}>
            <TextField label="Tenant" required value={tenant} onChange={setTenant} />
            <Button tone="primary" type="submit">
              Continue at {new URL(provider.authorizationUrl).host}
            </Button>
          </form>
        )}
        <form className="stack" onSubmit={submitting(() => signIn(token.trim()))}>
          <Field label="Token" help="The server names the file with the admin token when it starts. `weir token create` makes others.">
            {(id) => <input id={id} type="password" required autoFocus value={token} onChange={(event) => setToken(event.target.value)} />}
          </Field>
          <Button tone={provider ? undefined : "primary"} type="submit">
            Sign in
          </Button>
        </form>
      </div>
    </main>
  );
}
