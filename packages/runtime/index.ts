export { systemClock } from "./clock.ts";
export { SILENCE_MS } from "./effects/queue.ts";
export type { Scope } from "./effects/scope.ts";
export { carryOut } from "./effects/task-effects.ts";
export type * from "./ports.ts";
export { ruleEnvOf } from "./rule-env.ts";
export { type HostOptions, interrupted, RunHost, unknownRun } from "./run-host.ts";
export { Slots } from "./slots.ts";
