import { decodeJwt, type JWTPayload } from "jose";
import type { AccessFile } from "../../../schemas/access.ts";
import { shown } from "./invisible.ts";

const GOOGLE = "https://accounts.google.com";

/** Google's tokens name it with or without the scheme. */
export const namesOf = (issuer: string): string[] => (issuer === GOOGLE ? [issuer, new URL(issuer).host] : [issuer]);

/** For a token that has been refused: how it differs from those wanted. Nothing that is read here is trusted. */
export function mismatchOf(token: string, { issuer, audience }: AccessFile["oidc"]): string | undefined {
  let payload: JWTPayload;
  try {
    payload = decodeJwt(token);
  } catch {
    return "it is not a JWT, and an opaque access token cannot be checked";
  }
  const audiences = [payload.aud ?? []].flat();
  const faults: string[] = [];
  if (!namesOf(issuer).some((name) => name === payload.iss))
    faults.push(`its issuer is ${shown([payload.iss ?? []].flat()) || "missing"}, not ${shown([issuer])}`);
  if (!audiences.includes(audience))
    faults.push(`its audience is ${shown(audiences) || "missing"}, not ${shown([audience])}`);
  return faults.join(", and ") || undefined;
}
