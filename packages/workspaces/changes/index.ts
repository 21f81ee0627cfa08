export { allSteps, type Step, stepsOf } from "./history.ts";
export { netOf } from "./net.ts";
export { changedFile, patchToApply, withoutSecrets } from "./patch.ts";
export { type Point, rewind } from "./rewind.ts";
export { unmergedToShow } from "./unmerged.ts";
