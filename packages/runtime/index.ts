export type { ForkRequest } from "../../schemas/api.ts";
export { systemClock } from "./clock.ts";
export { schemaProblem } from "./json-schema.ts";
export type * from "./ports.ts";
export { ruleEnvOf } from "./rule-env.ts";
export { type HostOptions, interrupted, RunHost, unknownRun } from "./run-host.ts";
export { Slots } from "./slots.ts";
