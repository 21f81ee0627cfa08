export { type Difference, diffRuns, type RunDiff } from "./diff.ts";
export { modelCallAt } from "./model-call.ts";
export { type SnapshotMark, snapshotAt } from "./snapshot.ts";
export { explain } from "./why.ts";
