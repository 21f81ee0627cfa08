import type { ReactNode } from "react";
import { signIn } from "../api/request.ts";
import logo from "../logo.svg";
import { Field } from "../ui/field.tsx";
import { fieldsOf } from "../ui/form-dialog.tsx";
import { useTitle } from "../ui/page.tsx";
import { Problem } from "../ui/states.tsx";

export function SignIn({ wasRefused }: { readonly wasRefused: boolean }): ReactNode {
  useTitle("Sign in");
  return (
    <main className="sign-in">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn(fieldsOf(event.currentTarget)("token").trim());
        }}
      >
        <img src={logo} alt="" width={36} height={36} />
        <h1>Sign in to Artel</h1>
        <Field label="Token" hint="The value of ARTEL_TOKEN on the server. It is kept until this tab closes.">
          {(control) => (
            // A header cannot carry other characters.
            <input
              {...control}
              ref={(input) => input?.focus()}
              name="token"
              type="password"
              required
              pattern="[ -~]+"
              title="ASCII letters, digits and signs"
            />
          )}
        </Field>
        <Problem text={wasRefused ? "The gateway did not accept that token." : undefined} />
        <button type="submit" className="button primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
