import type { RuleEnv } from "../state/rule.ts";

const JITTER = 0.25;
const MAX_BACKOFF_MS = 5 * 60_000;

/** The delay before a try that follows so many earlier retries. It doubles, and is spread so that tasks do not act in step. */
export const backoffMs = (firstMs: number, retries: number, { random }: RuleEnv, mostMs = MAX_BACKOFF_MS): number =>
  Math.min(firstMs * 2 ** retries, Math.max(firstMs, mostMs)) * (1 + JITTER * random());

export const timeAt = (ms: number): string => new Date(Math.ceil(ms)).toISOString();
