import "./session.css";
import { useEffect, useState } from "react";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { Field } from "../kit/Field";
import logo from "../shell/logo.svg";
import { signIn, useSession } from "./session";

export function SignIn() {
  const remembered = useSession((session) => session.token);
  const [token, setToken] = useState("");
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    if (remembered) signIn(remembered).catch(setError);
  }, [remembered]);
  if (remembered && !error) return null;
  return (
    <main className="sign-in">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn(token.trim()).catch(setError);
        }}
      >
        <h1 className="row">
          <img src={logo} alt="" width={32} height={32} /> Sign in to Weir
        </h1>
        <Field label="Token" help="The server names the file with the admin token when it starts. `weir token create` makes others.">
          {(id) => <input id={id} type="password" required autoFocus value={token} onChange={(event) => setToken(event.target.value)} />}
        </Field>
        <Failure error={error} />
        <Button tone="primary" type="submit">
          Sign in
        </Button>
      </form>
    </main>
  );
}
