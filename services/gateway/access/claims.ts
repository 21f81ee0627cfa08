import type { JWTPayload } from "jose";
import { ANY_VALUE, type Grant, type WrittenGrant } from "../../../schemas/access.ts";
import { CAPS } from "../../../schemas/caps.ts";
import { isJsonObject } from "../../../schemas/json.ts";

/** A claim's name may hold dots, as an address does, or lead inside another, as `realm_access.roles` does. */
export function claimIn(payload: JWTPayload, claim: string): unknown {
  const inside = (value: unknown, key: string): unknown => (isJsonObject(value) ? value[key] : undefined);
  return payload[claim] ?? claim.split(".").reduce(inside, payload);
}

/** An empty text, or a number that was rounded, could be that of two tenants. */
function valueIn(payload: JWTPayload, claim: string): string | undefined {
  const value = claimIn(payload, claim);
  if (Number.isSafeInteger(value)) return String(value);
  return typeof value === "string" && value !== "" && value.length <= CAPS.contextValueChars ? value : undefined;
}

/** The grant as the bearer of this token holds it. */
export function withClaims(grant: WrittenGrant, payload: JWTPayload): Grant {
  if (!grant.context) return grant;
  const rules = Object.entries(grant.context).map(([key, rule]) => [
    key,
    rule === ANY_VALUE ? rule : { ...rule, value: valueIn(payload, rule.claim) },
  ]);
  return { ...grant, context: Object.fromEntries(rules) };
}
