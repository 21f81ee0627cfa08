export { Knowledge } from "./knowledge.ts";
export type { KnowledgeService } from "./store.ts";
