import { createHash, timingSafeEqual } from "node:crypto";
import type { Caller } from "../../../schemas/access.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { OPERATOR } from "../../../schemas/rights.ts";
import type { People } from "./people.ts";

export interface Identity {
  readonly caller: Caller;
  /** When their token expires. */
  readonly untilMs: number;
}

/** The ways into a gateway. With neither, it takes everyone on its own machine for the operator. */
export interface Entrances {
  readonly token: string | undefined;
  /** The gateway chose the token itself. */
  readonly isTokenMade?: boolean | undefined;
  readonly people?: People | undefined;
}

/** Takes the `Authorization` header, and rejects unless it is good. */
export type Identify = (header: string | undefined) => Promise<Identity>;

const AS_OPERATOR: Identity = { caller: OPERATOR, untilMs: Number.POSITIVE_INFINITY };

export const wantsToken = ({ token, people }: Entrances): boolean => token !== undefined || people !== undefined;

/** Digests are of one length, so comparing them gives away neither the token's length nor its start. */
const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

function remedyOf({ people, isTokenMade }: Entrances): string {
  if (people) return `Send a token from ${people.file.oidc.issuer} as a bearer token.`;
  return isTokenMade
    ? "Send the one in the address that it printed as a bearer token."
    : "Send its ARTEL_TOKEN as a bearer token.";
}

export function identifier(entrances: Entrances): Identify {
  if (!wantsToken(entrances)) return async () => AS_OPERATOR;
  const { token, people } = entrances;
  const expected = token === undefined ? undefined : digest(token);
  const refusal = (problem: string): ArtelError =>
    new ArtelError("unauthorized", problem, remedyOf(entrances), { means: [{ setting: "token" }] });
  return async (header = "") => {
    const [scheme] = /^Bearer +(?=\S)/i.exec(header) ?? [];
    if (!scheme) throw refusal("This gateway wants a token.");
    const given = header.slice(scheme.length);
    const known = people?.recall(given);
    if (known) return known;
    if (expected && timingSafeEqual(digest(given), expected)) return AS_OPERATOR;
    if (people) return people.check(given);
    throw refusal("The token is wrong.");
  };
}
