export { pause, systemClock, whenAborted } from "./clock.ts";
export { SILENCE_MS } from "./effects/queue.ts";
export type { Scope } from "./effects/scope.ts";
export { carryOut } from "./effects/task-effects.ts";
export { interrupted, unknownRun } from "./errors.ts";
export type * from "./ports.ts";
export { ruleEnvOf } from "./rule-env.ts";
export { type HostOptions, RunHost } from "./run-host.ts";
export { Line, type Slot, Slots } from "./slots.ts";
