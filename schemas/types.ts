// The schemas' types in one place. Their values are imported from each file, so that a command loads only what it checks.
export type * from "./api.ts";
export type * from "./commands.ts";
export type * from "./doctor.ts";
export type * from "./errors.ts";
export type * from "./events.ts";
export type * from "./json.ts";
export type * from "./knowledge.ts";
export type * from "./model.ts";
export type * from "./outcome.ts";
export type * from "./playbook.ts";
export type * from "./question.ts";
export type * from "./signals.ts";
export type * from "./step.ts";
export type * from "./summary.ts";
export type * from "./team.ts";
export type * from "./team-file.ts";
export type * from "./tool.ts";
