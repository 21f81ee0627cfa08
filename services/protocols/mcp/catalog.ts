import type { Tool } from "@modelcontextprotocol/server";
import { z } from "zod";
import { Brief } from "../../../schemas/commands.ts";
import { AnyRunId, RunId } from "../../../schemas/names.ts";
import { describeTeam, type TeamOutline } from "../team-outline.ts";
import { LONGEST_WAIT_SECONDS } from "../terms.ts";

const id = AnyRunId.describe("The id of the run.");

export const TeamInput = z.strictObject({
  request: Brief.shape.request.describe("What you want done. The team knows nothing else of your conversation."),
  id: RunId.optional().describe(
    "A name for the run. The same id and request again returns to it, and starts no other.",
  ),
});

export const WaitInput = z.strictObject({
  id,
  seconds: z.number().min(0).max(LONGEST_WAIT_SECONDS).optional().describe("How long to wait at most. 0 only looks."),
});

export const CancelInput = z.strictObject({ id });

export const ReplyInput = z.strictObject({
  id,
  question: z.string().min(1).describe("The id of the open question."),
  text: z.string().optional().describe("The answer, or with `approve` the reason."),
  approve: z.boolean().optional().describe("For an approval: true allows it, and false refuses it."),
});

export type RunToolNames = Readonly<Record<"wait" | "cancel" | "reply", string>>;

/** A team may have any name that model services take for a tool, so it is these tools that give way. */
export function runToolNames(teams: readonly TeamOutline[]): RunToolNames {
  const free = (name: string): string => (teams.some((team) => team.name === name) ? free(`${name}_`) : name);
  return { wait: free("artel_wait"), cancel: free("artel_cancel"), reply: free("artel_reply") };
}

const tool = (name: string, input: z.ZodObject, description: string, annotations?: Tool["annotations"]): Tool => ({
  name,
  description,
  inputSchema: z.toJSONSchema(input) as Tool["inputSchema"],
  ...(annotations && { annotations }),
});

export function listTools(teams: readonly TeamOutline[], mayReply: boolean): Tool[] {
  const { wait, cancel, reply } = runToolNames(teams);
  const wayBack = `If the run takes long or asks something, you get its id to pass to ${wait}.`;
  return [
    ...teams.map((team) => tool(team.name, TeamInput, `${describeTeam(team)} ${wayBack}`)),
    tool(wait, WaitInput, "Waits for a team's run, and returns its result or how it stands.", { readOnlyHint: true }),
    tool(
      cancel,
      CancelInput,
      "Stops a team's run. What it has done stays done, except for calls that its plan takes back.",
      { idempotentHint: true },
    ),
    ...(mayReply ? [tool(reply, ReplyInput, "Replies to what a team's run asks, and then waits for the run.")] : []),
  ];
}
