import { decodeJwt } from "jose";
import { type User, UserManager, WebStorageStateStore } from "oidc-client-ts";
import type { Provider } from "../../../schemas/access.ts";

const TIMEOUT_SECONDS = 15;

/** Authorization code with PKCE. All that it keeps stays with this tab. */
function managerOf({ issuer, audience, clientId, scope, tokenPath }: Provider): UserManager {
  const store = new WebStorageStateStore({ store: sessionStorage });
  return new UserManager({
    authority: issuer,
    client_id: clientId,
    redirect_uri: location.origin + location.pathname,
    scope,
    // Some providers give a JWT only to one who says what it is for. The others ignore this.
    extraQueryParams: audience === clientId ? {} : { audience },
    metadataSeed: tokenPath ? { token_endpoint: new URL(tokenPath, location.href).href } : {},
    stateStore: store,
    userStore: store,
    automaticSilentRenew: false,
    requestTimeoutInSeconds: TIMEOUT_SECONDS,
  });
}

function isFor({ issuer, audience }: Provider, token: string): boolean {
  try {
    const { iss, aud } = decodeJwt(token);
    return iss === issuer && [aud].flat().includes(audience);
  } catch {
    return false;
  }
}

/** Some providers' access tokens are only for their own APIs. An ID token's audience is the client. */
function tokenOf(provider: Provider, { access_token, id_token }: User): string {
  const wantsIdToken = provider.audience === provider.clientId && !isFor(provider, access_token);
  return (wantsIdToken && id_token) || access_token;
}

/** The page that was asked for goes along, so that a link to a question still leads there afterwards. */
export const leave = (provider: Provider): Promise<void> =>
  managerOf(provider).signinRedirect({ state: location.hash });

export async function comeBack(provider: Provider, address: string): Promise<{ token: string; hash: string }> {
  const user = await managerOf(provider).signinRedirectCallback(address);
  return { token: tokenOf(provider, user), hash: typeof user.state === "string" ? user.state : "" };
}

/** Only by refresh token. The other way takes a frame, which this page's policy forbids. */
export async function renew(provider: Provider): Promise<string | undefined> {
  const manager = managerOf(provider);
  const user = (await manager.getUser())?.refresh_token ? await manager.signinSilent() : null;
  return user ? tokenOf(provider, user) : undefined;
}
