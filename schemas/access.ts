import { z } from "zod";
import { CAPS } from "./caps.ts";
import { ContextKey } from "./context.ts";
import { Name } from "./names.ts";

export const ALL_TEAMS = "*";

/** None includes another. */
export const Right = z.enum(["start", "read", "reply", "steer", "admin"]);
export type Right = z.infer<typeof Right>;

/** Each is compared with a token's text exactly, so a slip in one would grant nothing and say nothing. */
const Word = z
  .string()
  .min(1, "it cannot be empty")
  .refine((text) => text === text.trim(), "remove the space at its start or end")
  .refine((text) => !/^[“”„‘’].*[“”‘’]$/.test(text), "use straight quotes, since curly ones become part of the text");

/** The caller chooses this key's value, or leaves the key out. */
export const ANY_VALUE = "any";

const FromClaim = z.strictObject({ claim: Word });

/** A bare literal would answer other text with "any" as the only choice. */
const AnyValue = z
  .string()
  .regex(/^any$/, 'write "any", or name a claim like { claim: org_id }')
  .pipe(z.literal(ANY_VALUE));

const KeyRule = z.union([AnyValue, FromClaim]);

/** As the access file has it. */
export const WrittenGrant = z.strictObject({
  teams: z.array(z.union([z.literal(ALL_TEAMS), Name], 'give the name of a team, or "*"')).min(1, "name a team"),
  may: z.array(Right).min(1, "name a right"),
  /** Only on the runs that the person started. */
  own: z.boolean().default(false),
  /** The keys that a run's context may have. */
  context: z
    .record(ContextKey, KeyRule)
    .refine((rules) => Object.keys(rules).length < CAPS.contextKeys, `name fewer than ${CAPS.contextKeys} keys`)
    .optional(),
});
export type WrittenGrant = z.infer<typeof WrittenGrant>;

/** As a person holds it: each claim comes with its `value`, if their token has one. */
export const Grant = WrittenGrant.extend({
  context: z
    .record(ContextKey, z.union([z.literal(ANY_VALUE), FromClaim.extend({ value: z.string().optional() })]))
    .optional(),
});
export type Grant = z.infer<typeof Grant>;

const Origin = z
  .string()
  .refine(
    (text) => /^https?:[^*]+$/.test(text) && URL.canParse(text) && new URL(text).origin === text,
    "write it like https://app.example.com, with no path and no wildcard",
  );

/** Fits a token that has, in each of these claims, one of the values. */
const Members = z
  .record(Word, z.array(Word).min(1, "name a value"))
  .refine((claims) => Object.keys(claims).length > 0, "name a claim, like { email: [ann@example.com] }");

/** The file of `--access`. */
export const AccessFile = z.strictObject({
  oidc: z.strictObject({
    issuer: z.url("write it like https://login.example.com"),
    audience: Word,
    groupsClaim: Word.default("groups"),
    /** Of the console. Without it, the console asks for a token. */
    clientId: Word.optional(),
    /** The variable with that client's secret, for a provider that has no public clients. */
    clientSecretEnv: Word.optional(),
    scope: Word.default("openid profile"),
  }),
  /** By group: who is in it, beside those whose token names it. */
  members: z.record(Word, Members).default({}),
  grants: z.array(WrittenGrant.extend({ group: Word })),
  /** Pages from these may call the API. */
  origins: z.array(Origin).default([]),
});
export type AccessFile = z.infer<typeof AccessFile>;

/** `GET /v1/me`. One who holds the gateway's own token has no `sub`. */
export const Caller = z.object({
  sub: z.string().optional(),
  name: z.string().optional(),
  groups: z.array(z.string()),
  grants: z.array(Grant),
  /** Why they have no grant, or may lack some. */
  problem: z.string().optional(),
});
export type Caller = z.infer<typeof Caller>;

export const Provider = z.object({
  issuer: z.string(),
  audience: z.string(),
  clientId: z.string(),
  scope: z.string(),
  /** Where the gateway trades codes for tokens, if that takes a secret. Relative to the console. */
  tokenPath: z.string().optional(),
});
export type Provider = z.infer<typeof Provider>;

/** `GET /sign-in.json`. */
export const SignInOptions = z.object({ provider: Provider.optional() });
export type SignInOptions = z.infer<typeof SignInOptions>;
