import { type ReactNode, useState } from "react";
import { goToProvider, loadSignInOptions, signIn, signInProblem } from "../api/sign-in.ts";
import { useAction } from "../api/use-action.ts";
import { useResource } from "../api/use-resource.ts";
import logo from "../logo.svg";
import { useStore } from "../store.ts";
import { Field } from "../ui/field.tsx";
import { fieldsOf } from "../ui/form-dialog.tsx";
import { useTitle } from "../ui/page.tsx";
import { Problem } from "../ui/states.tsx";

function TokenForm({ wasRefused }: { readonly wasRefused: boolean }): ReactNode {
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        signIn(fieldsOf(event.currentTarget)("token").trim());
      }}
    >
      <Field
        label="Token"
        hint="The server's ARTEL_TOKEN, or the token in the address that it printed. It is kept until this tab closes."
      >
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
  );
}

function ProviderButtons({ issuer, onToken }: { readonly issuer: string; readonly onToken: () => void }): ReactNode {
  const { error, perform } = useAction();
  const problem = useStore(signInProblem);
  return (
    <>
      <Problem text={error ?? problem} />
      <button type="button" className="button primary" onClick={() => perform(goToProvider)}>
        Sign in with {new URL(issuer).host}
      </button>
      <button type="button" className="button" onClick={onToken}>
        Use a token
      </button>
    </>
  );
}

export function SignIn({ wasRefused }: { readonly wasRefused: boolean }): ReactNode {
  useTitle("Sign in");
  const { value, error } = useResource(loadSignInOptions);
  const [prefersToken, setPrefersToken] = useState(false);
  if (!value && !error) return null;
  return (
    <main className="sign-in">
      <div className="card stack">
        <img src={logo} alt="" width={36} height={36} />
        <h1>Sign in to Artel</h1>
        <Problem text={error} />
        {value?.provider && !prefersToken ? (
          <ProviderButtons issuer={value.provider.issuer} onToken={() => setPrefersToken(true)} />
        ) : (
          <TokenForm wasRefused={wasRefused && !prefersToken} />
        )}
      </div>
    </main>
  );
}
