export { misfiledMemories, repeatedSteps } from "./checks.ts";
export { draftPlaybook } from "./draft.ts";
export { Knowledge } from "./knowledge.ts";
export type { KnowledgeService } from "./store.ts";
