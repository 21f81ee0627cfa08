export { type Difference, diffRuns, type RunDiff } from "./diff.ts";
export { modelCallAt } from "./model-call.ts";
export { explain } from "./why.ts";
