import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Issuer } from "../access/issuer.ts";
import type { Api } from "../api.ts";
import { badField } from "../failures.ts";

export const TOKEN_PATH = "sign-in/token";
const MAX_BYTES = 32 * 1024;
const REMEDY = "Sign in from the console.";

/** Only what takes a person's sign-in. With any other grant, a stranger could get a token by the secret alone. */
const FIELDS: ReadonlyMap<string, readonly string[]> = new Map([
  ["authorization_code", ["code", "code_verifier", "redirect_uri"]],
  ["refresh_token", ["refresh_token"]],
]);

/** A page cannot keep a secret, so the gateway adds it to the console's requests for tokens. */
export function addTokenTradeRoute(api: Api, issuer: Issuer, clientId: string, secret: string): void {
  const limit = bodyLimit({
    maxSize: MAX_BYTES,
    onError: () => {
      throw badField("body", "it is too large", REMEDY, 413);
    },
  });
  api.post(`/${TOKEN_PATH}`, limit, async (c) => {
    const given = new URLSearchParams(await c.req.text());
    const grant = given.get("grant_type") ?? "";
    const fields = FIELDS.get(grant);
    if (!fields) throw badField("grant_type", "only a code or a refresh token is traded", REMEDY);
    const form = new URLSearchParams({ grant_type: grant, client_id: clientId, client_secret: secret });
    for (const field of fields) {
      const value = given.get(field);
      if (!value) throw badField(field, "it is missing", REMEDY);
      form.set(field, value);
    }
    const { status, text } = await issuer.trade(form);
    return c.body(text, status as ContentfulStatusCode, { "Content-Type": "application/json" });
  });
}
