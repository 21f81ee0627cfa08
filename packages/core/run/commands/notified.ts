import type { CommandOf, Draft } from "../../../../schemas/types.ts";
import { event } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";

export const notified = ({ notices }: Run, { notice }: CommandOf<"notified">): Draft[] =>
  notices.has(notice) ? [event("run.notified", undefined, { notice })] : [];
