import { errors, type JWTPayload, jwtVerify } from "jose";
import type { Logger } from "pino";
import type { Environment } from "../../../packages/models/providers.ts";
import type { AccessFile } from "../../../schemas/access.ts";
import { Author } from "../../../schemas/commands.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { withClaims } from "./claims.ts";
import { readAccessFile } from "./file.ts";
import { groupsOf, problemWith } from "./groups.ts";
import type { Identity } from "./identify.ts";
import { Issuer } from "./issuer.ts";
import { mismatchOf, namesOf } from "./mismatch.ts";

/** Only those with a public key. With a shared secret, whoever can check a token can make one. */
const ALGORITHMS = [
  "RS256",
  "RS384",
  "RS512",
  "PS256",
  "PS384",
  "PS512",
  "ES256",
  "ES384",
  "ES512",
  "EdDSA",
  "Ed25519",
];
/** The issuer's clock may be ahead by this much. Expiry gets no such grace. */
const SKEW_SECONDS = 30;
const KEPT_TOKENS = 2000;
const EXPIRED = "it has expired";

const refused = (cause: string, remedy = "Sign in again, and send the new token."): ArtelError =>
  new ArtelError("unauthorized", `The token is not accepted: ${cause}.`, remedy);

function secretIn(env: Environment, variable: string): string {
  const secret = env[variable]?.trim();
  if (secret) return secret;
  const problem = "The variable that oidc.clientSecretEnv names is not set.";
  throw new ArtelError("missing_key", problem, "Give the variable's name there, and set it to the client's secret.");
}

/** Tells from a token of the company's provider who is calling, and what the access file grants them. */
export class People {
  readonly file: AccessFile;
  readonly issuer: Issuer;
  /** Of the console's client. It goes only to the issuer. */
  readonly clientSecret: string | undefined;
  /** Checking a signature costs about as much as a whole request, so it is done once for a token. */
  readonly #checked: Map<string, { readonly identity: Identity; readonly keys: number }> = new Map();

  private constructor(file: AccessFile, env: Environment, logger: Logger) {
    const { issuer, clientSecretEnv } = file.oidc;
    this.clientSecret = clientSecretEnv && secretIn(env, clientSecretEnv);
    this.file = file;
    this.issuer = new Issuer(issuer, env, (err) => logger.warn({ err, issuer }, "a request to the issuer failed"));
  }

  static async open(path: string, env: Environment, logger: Logger): Promise<People> {
    return new People(await readAccessFile(path), env, logger);
  }

  /** Who a token that has been checked before stands for, if it still holds. */
  recall(token: string): Identity | undefined {
    const known = this.#checked.get(token);
    return known?.keys === this.issuer.version && Date.now() < known.identity.untilMs ? known.identity : undefined;
  }

  async check(token: string): Promise<Identity> {
    const keys = this.issuer.version;
    const payload = await this.#verify(token);
    const sub = Author.safeParse(payload.sub).data;
    const untilMs = (payload.exp ?? 0) * 1000;
    if (untilMs <= Date.now()) throw refused(EXPIRED);
    if (sub === undefined) throw refused('its "sub" is not a name of 1 to 256 characters');
    const groups = groupsOf(payload, this.file);
    const grants = this.file.grants.flatMap(({ group, ...grant }) =>
      groups.includes(group) ? withClaims(grant, payload) : [],
    );
    const name = [payload.name, payload.preferred_username, payload.email].find((each) => typeof each === "string");
    const problem = problemWith(payload, this.file, grants.length > 0);
    const identity = { caller: { sub, name, groups, grants, problem }, untilMs };
    this.#checked.set(token, { identity, keys });
    const [oldest] = this.#checked.keys();
    if (oldest !== undefined && this.#checked.size > KEPT_TOKENS) this.#checked.delete(oldest);
    return identity;
  }

  async #verify(token: string): Promise<JWTPayload> {
    const { issuer, audience } = this.file.oidc;
    const demands = { issuer: namesOf(issuer), audience, algorithms: ALGORITHMS, requiredClaims: ["exp", "sub"] };
    try {
      return (await jwtVerify(token, this.issuer.keyFor, { ...demands, clockTolerance: SKEW_SECONDS })).payload;
    } catch (error) {
      const mismatch = mismatchOf(token, this.file.oidc);
      const remedy = `Get one from ${issuer} for the audience ${audience}. docs/access.md has each provider's set-up.`;
      if (mismatch) throw refused(mismatch, remedy);
      if (error instanceof errors.JWTExpired) throw refused(EXPIRED);
      if (error instanceof errors.JWTClaimValidationFailed)
        throw refused(`its "${error.claim}" is missing or wrong`, remedy);
      if (error instanceof errors.JWKSNoMatchingKey && this.issuer.isAway)
        throw refused(
          "its key is unknown, and the issuer's keys cannot be read",
          "Try again later. The gateway's log has the cause.",
        );
      throw refused("it is not a JWT that the issuer has signed");
    }
  }
}
