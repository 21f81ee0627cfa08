import type { CallStatus, Draft, EventData, Json, JsonObject, Tool } from "../../../schemas/types.ts";
import type { Calling } from "../state/rule.ts";
import { event } from "../state/rule.ts";
import { choices, quote } from "../text.ts";
import { checkArguments, unknownArgument } from "../toolset/arguments.ts";
import { roundedInteger, tooLong } from "../toolset/long-integers.ts";

export const answer = (
  { task, call }: Pick<Calling, "task" | "call">,
  status: CallStatus,
  output: Json,
  {
    seen,
    files,
    notDone,
    expired,
    withdrawn,
    snapshot,
    diff,
  }: Pick<
    EventData<"tool.completed">,
    "seen" | "files" | "notDone" | "expired" | "withdrawn" | "snapshot" | "diff"
  > = {},
): Draft[] => [
  event("tool.completed", task, {
    call: call.id,
    tool: call.running?.tool ?? call.name,
    status,
    output,
    ...(notDone && { notDone }),
    ...(expired && { expired }),
    ...(withdrawn && { withdrawn }),
    ...(seen && { seen }),
    ...(files && { files }),
    ...(snapshot && { snapshot }),
    ...(diff && { diff }),
  }),
];

export const refuse = (calling: Calling, why: string): Draft[] => answer(calling, "refused", why);

export function lacking({ call }: Calling, tools: readonly Tool[]): string {
  const names = tools.map(({ name }) => name);
  return `You do not have the tool ${quote(call.name)}. ${choices(call.name, names)}`;
}

/** `isModels`: a model wrote the call, and can be told of an argument that the tool does not know. */
export function argumentsOf(
  { call, env }: Calling,
  tool: Tool,
  isModels: boolean,
): { args: JsonObject } | { problem: string } {
  const unknown = isModels ? unknownArgument(tool, call.arguments) : undefined;
  const checked = unknown ? { problem: unknown } : checkArguments(tool, call.arguments, env.validate);
  if ("problem" in checked) return { problem: `The arguments of ${tool.name} are not valid: ${checked.problem}.` };
  // A long id would be shown for approval, and acted on, as another one.
  const rounded = roundedInteger(call.arguments, checked.args);
  return rounded === undefined
    ? checked
    : { problem: `${tool.name} was not run: ${tooLong(rounded)}. Give it as a string.` };
}
