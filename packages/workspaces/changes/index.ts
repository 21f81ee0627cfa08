export { diffToReview, filesToReview, shownName } from "./file-diffs.ts";
export { filesAt, type Point } from "./files-at.ts";
export { allSteps, type Step, stepsOf } from "./history.ts";
export { gapsIn, netOf } from "./net.ts";
export { changedFile, patchToApply, withoutSecrets } from "./patch.ts";
export { unmergedToShow } from "./unmerged.ts";
