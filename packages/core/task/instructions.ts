import type { IncludedFile } from "../../../schemas/types.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import type { ToolInvocation } from "../state/work.ts";
import { REPOSITORY_RULES } from "../team/included-files.ts";

const knownTo = ({ context }: Task): string[] =>
  [...context.included, ...context.fromSubfolders].flatMap(({ path, skill }) => (skill === undefined ? path : []));

/** Undefined if its role is not to hear of subfolders' instructions. */
export const instructedSoFar = (state: Run, task: Task): ToolInvocation["instructed"] =>
  state.roleOf(task)?.include?.includes(REPOSITORY_RULES)
    ? { known: knownTo(task), uploads: state.context.uploads }
    : undefined;

/** Calls that run side by side may bring the same file. */
export function newTo(task: Task, files: readonly IncludedFile[] | undefined): IncludedFile[] | undefined {
  const unknown = files?.filter(({ path }) => !knownTo(task).includes(path));
  return unknown?.length ? unknown : undefined;
}
