export type { Link } from "./causes.ts";
export { type Difference, diffRuns, type RunDiff } from "./diff.ts";
export { modelCallAt } from "./model-call.ts";
export { type SnapshotMark, snapshotAt } from "./snapshot.ts";
export { type Explanation, explain } from "./why.ts";
