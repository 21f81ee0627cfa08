export { misfiledMemories, repeatedSteps } from "./checks.ts";
export { draftPlaybook } from "./draft.ts";
export { Library } from "./library.ts";
export type { LibraryService } from "./service.ts";
