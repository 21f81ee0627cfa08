import {
  type AuthorizationServerMetadata,
  type AuthProvider,
  type FetchLike,
  refreshAuthorization,
  SdkErrorCode,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { inLane } from "../lanes.ts";
import { PrivateFile } from "../private-files.ts";
import type { Environment } from "../process/environment.ts";

const DENIED = "It denied access (HTTP 401).";
const REFRESH_TIMEOUT_MS = 30_000;

/** The tokens for one address, and all that it takes to renew them. */
const Login = z.object({
  issuer: z.string(),
  metadata: z.custom<AuthorizationServerMetadata>().optional(),
  resource: z.string().optional(),
  client: z.looseObject({ client_id: z.string() }),
  accessToken: z.string(),
  refreshToken: z.string().optional(),
});
export type Login = z.infer<typeof Login>;

/** By address and not by name, so that no other team's server of that name is sent the token. */
export const loginFor = (url: string, env: Environment): PrivateFile<Login> =>
  new PrivateFile(env, "logins", new URL(url).href, Login);

/** Whether there is a new token. A refresh token may be good only once, so one that another run has got is used. */
async function renew(file: PrivateFile<Login>, refused: string | undefined, fetchFn: FetchLike): Promise<boolean> {
  const login = await file.read();
  if (login && login.accessToken !== refused) return true;
  if (!login?.refreshToken) return false;
  const { issuer, metadata, resource, client: clientInformation, refreshToken } = login;
  const asked = { ...(metadata && { metadata }), ...(resource && { resource }), clientInformation, refreshToken };
  const tokens = await refreshAuthorization(issuer, { ...asked, fetchFn }).catch(() => undefined);
  if (!tokens) return (await file.read())?.accessToken !== refused;
  await file.write({ ...login, accessToken: tokens.access_token, refreshToken: tokens.refresh_token ?? refreshToken });
  return true;
}

/** Sends the stored token, if there is one. It never asks a person: what cannot be renewed ends as the server's 401. */
export function storedLogin(file: PrivateFile<Login>, fetch: FetchLike, secrets: Map<string, string>): AuthProvider {
  let sent: string | undefined;
  return {
    async token() {
      sent = (await file.read())?.accessToken;
      if (sent) secrets.set(sent, "token");
      return sent;
    },
    async onUnauthorized({ response }) {
      const refused = sent;
      const signal = AbortSignal.timeout(REFRESH_TIMEOUT_MS);
      const timed: FetchLike = (url, init) => fetch(url, { ...init, signal });
      const isRenewed = await inLane(file.path, 1, signal, () => renew(file, refused, timed));
      if (isRenewed) return;
      const text = await response.text().catch(() => "");
      throw new SdkHttpError(SdkErrorCode.ClientHttpAuthentication, `${DENIED} ${text}`.trim(), { status: 401, text });
    },
  };
}
