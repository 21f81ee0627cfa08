import { Client } from "../../../packages/client/index.ts";
import type { Provider, SignInOptions } from "../../../schemas/access.ts";
import { messageOf } from "../../../schemas/errors.ts";
import { eraseDrafts } from "../drafts.ts";
import { clearQuery } from "../route.ts";
import { Store } from "../store.ts";

/** The folder of this page, which a proxy may serve under any path. */
export const GATEWAY_URL: string = location.origin + new URL(".", location.href).pathname;

const TOKEN_KEY = "artel.token";
/** What the OpenID library stores begins with this. */
const LIBRARY_KEYS = "oidc.";

/** `wanted`: the gateway asks for a token. `refused`: it did not accept the one that it got. */
export const access = new Store<"open" | "wanted" | "refused">("open");
/** Why the last sign-in failed, where more is known than that. */
export const signInProblem = new Store<string | undefined>(undefined);

export const currentToken = (): string | undefined => sessionStorage.getItem(TOKEN_KEY) ?? undefined;

const libraryKeys = (): string[] => Object.keys(sessionStorage).filter((key) => key.startsWith(LIBRARY_KEYS));

/** The token stays with this tab. As a cookie, the browser would send it for other sites' pages too. */
export function signIn(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
  access.set("open");
}

export function signOut(reason: "wanted" | "refused", problem?: string): void {
  for (const key of [TOKEN_KEY, ...libraryKeys()]) sessionStorage.removeItem(key);
  signInProblem.set(problem);
  access.set(reason);
}

/** Unlike a sign-in that has expired, it leaves nothing for the next person, not even a search in the address. */
export function signOutForGood(): void {
  signOut("wanted");
  eraseDrafts();
  clearQuery();
}

/** A refusal of an earlier token says nothing of the present one. */
export function onRefused(token: string | undefined, error: Error): void {
  if (token !== currentToken()) return;
  if (token === undefined) signOut("wanted");
  else signOut("refused", error.message);
}

export const loadSignInOptions = (): Promise<SignInOptions> => new Client({ url: GATEWAY_URL }).signInOptions();

/** The library is loaded only where there is a provider. */
async function withProvider<Result>(
  work: (library: typeof import("./provider.ts"), provider: Provider) => Promise<Result>,
): Promise<Result> {
  const { provider } = await loadSignInOptions();
  if (!provider) throw new Error("This gateway has no sign-in provider. Reload the page.");
  return work(await import("./provider.ts"), provider).catch((error: unknown) => {
    throw new Error(`Signing in at ${provider.issuer} failed: ${messageOf(error)}`);
  });
}

export const goToProvider = (): Promise<void> => withProvider(({ leave }, provider) => leave(provider));

/** A server that has made its own token prints it in its address. It is taken out, so that no copied link has it. */
export async function takeTokenFromAddress(): Promise<void> {
  const [, token] = /^#token=(\w+)$/.exec(location.hash) ?? [];
  if (!token) return;
  history.replaceState(null, "", location.pathname);
  dispatchEvent(new HashChangeEvent("hashchange"));
  // Where people sign in as themselves, a link must not sign them in as someone else.
  const { provider } = await loadSignInOptions().catch((): SignInOptions => ({}));
  if (!provider) signIn(token);
}

/** Does nothing unless the provider has just sent the browser back here. */
export async function finishSignIn(): Promise<void> {
  const address = location.href;
  const query = new URLSearchParams(location.search);
  if (!query.has("state") || !(query.has("code") || query.has("error"))) return;
  history.replaceState(null, "", location.pathname);
  try {
    const { token, hash } = await withProvider(({ comeBack }, provider) => comeBack(provider, address));
    signIn(token);
    if (hash) location.replace(location.pathname + hash);
  } catch (error) {
    signOut("refused", messageOf(error));
  }
}

let renewal: Promise<void> | undefined;

/** Whether a newer token than this one is to be had. A refresh token may be good only once, so requests share a try. */
export async function renewToken(refused: string): Promise<boolean> {
  if (currentToken() === refused && libraryKeys().length > 0) {
    renewal ??= withProvider(({ renew }, provider) => renew(provider))
      .catch(() => undefined)
      .then((token) => {
        if (token !== undefined && currentToken() === refused) signIn(token);
        renewal = undefined;
      });
    await renewal;
  }
  return currentToken() !== undefined && currentToken() !== refused;
}
