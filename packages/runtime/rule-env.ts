import { hash } from "node:crypto";
import type { RuleEnv } from "../core/state/rule.ts";
import { validate } from "./json-schema.ts";
import { matchLines } from "./match-lines.ts";
import type { Clock } from "./ports.ts";

/** 128 bits of SHA-256. */
export const digest = (text: string): string => hash("sha256", text, "hex").slice(0, 32);

export const ruleEnvOf = (clock: Clock): RuleEnv => ({
  digest,
  nowMs: clock.now(),
  random: () => clock.random(),
  validate,
  matchLines,
});

/** The name of the command that is sent under a key. A key is one run's: a fork has its parent's commands. */
export const commandNameFor = (run: string, key: string): string => digest(`${run} ${key}`);
