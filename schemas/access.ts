import { z } from "zod";
import { Name } from "./names.ts";

export const ALL_TEAMS = "*";

/** None includes another. */
export const Right = z.enum(["start", "read", "reply", "steer", "admin"]);
export type Right = z.infer<typeof Right>;

const Word = z.string().min(1, "it cannot be empty");

export const Grant = z.strictObject({
  teams: z.array(z.union([z.literal(ALL_TEAMS), Name], 'give the name of a team, or "*"')).min(1, "name a team"),
  may: z.array(Right).min(1, "name a right"),
  /** Only on the runs that the person started. */
  own: z.boolean().default(false),
});
export type Grant = z.infer<typeof Grant>;

const Origin = z
  .string()
  .refine(
    (text) => /^https?:[^*]+$/.test(text) && URL.canParse(text) && new URL(text).origin === text,
    "write it like https://app.example.com, with no path and no wildcard",
  );

/** The file of `--access`. */
export const AccessFile = z.strictObject({
  oidc: z.strictObject({
    issuer: z.url("write it like https://login.example.com"),
    audience: Word,
    groupsClaim: Word.default("groups"),
    /** Of the console. Without it, the console asks for a token. */
    clientId: Word.optional(),
    scope: Word.default("openid profile"),
  }),
  grants: z.array(Grant.extend({ group: Word })),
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
});
export type Caller = z.infer<typeof Caller>;

export const Provider = z.object({ issuer: z.string(), audience: z.string(), clientId: z.string(), scope: z.string() });
export type Provider = z.infer<typeof Provider>;

/** `GET /sign-in.json`. */
export const SignInOptions = z.object({ provider: Provider.optional() });
export type SignInOptions = z.infer<typeof SignInOptions>;
