import type { JWTPayload } from "jose";
import type { AccessFile } from "../../../schemas/access.ts";
import { isJsonObject } from "../../../schemas/json.ts";
import { claimIn } from "./claims.ts";
import { shown } from "./invisible.ts";

const textsIn = (payload: JWTPayload, claim: string): string[] =>
  [claimIn(payload, claim)].flat().filter((value) => typeof value === "string");

/** At some providers anyone can give themselves any address. */
const isUnproven = (payload: JWTPayload, claim: string): boolean =>
  claim === "email" && payload.email_verified !== true;

const fits = (payload: JWTPayload, claims: AccessFile["members"][string]): boolean =>
  Object.entries(claims).every(
    ([claim, values]) => !isUnproven(payload, claim) && textsIn(payload, claim).some((text) => values.includes(text)),
  );

/** Those that the token names, and those whose `members` it fits. */
export function groupsOf(payload: JWTPayload, { oidc, members }: AccessFile): string[] {
  const listed = Object.entries(members).flatMap(([group, claims]) => (fits(payload, claims) ? [group] : []));
  return [...new Set([...textsIn(payload, oidc.groupsClaim), ...listed])];
}

/** Entra sends one of these marks in place of more than 200 groups. */
const hasTooManyGroups = ({ _claim_names: elsewhere, hasgroups }: JWTPayload): boolean =>
  hasgroups !== undefined || (isJsonObject(elsewhere) && "groups" in elsewhere);

function whatCame(payload: JWTPayload, claim: string): string {
  const texts = textsIn(payload, claim);
  if (texts.length === 0) return `no ${shown([claim])}`;
  return `${shown([claim])}: ${shown(texts)}${isUnproven(payload, claim) ? " (not verified)" : ""}`;
}

/** What the token has in each claim that decides its groups, if it has earned no grant or may have missed some. */
export function problemWith(payload: JWTPayload, { oidc, members }: AccessFile, hasGrant: boolean): string | undefined {
  const claims = [...new Set([oidc.groupsClaim, ...Object.values(members).flatMap(Object.keys)])];
  if (claims.includes("groups") && hasTooManyGroups(payload))
    return "The provider left your groups out of the token, as you have too many. It must send only the application's groups, or roles.";
  if (hasGrant) return undefined;
  const came = claims.map((claim) => whatCame(payload, claim)).join("; ");
  return `No grant fits your token, which has ${came}. Its claims are ${shown(Object.keys(payload))}.`;
}
