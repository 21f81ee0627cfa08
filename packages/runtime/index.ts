export { systemClock } from "./clock.ts";
export { schemaProblem } from "./json-schema.ts";
export type * from "./ports.ts";
export { type HostOptions, RunHost, surroundingsOf, unknownRun } from "./run-host.ts";
export type { RunService } from "./run-service.ts";
export { Slots } from "./slots.ts";
