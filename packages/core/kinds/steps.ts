// Each kind of step, one to a line.
export { agent } from "./agent/index.ts";
export { ask } from "./ask/index.ts";
export { teamStep } from "./team/index.ts";
export { toolStep } from "./tool/index.ts";
export { waitStep } from "./wait/index.ts";
