import type { Tool } from "../../../schemas/types.ts";
import { BY_FUNCTION, termsIn } from "../../../schemas/upkeep.ts";
import type { ToolInvocation, ToolOutcome } from "../../core/index.ts";
import { fitsApproval } from "../../core/task/permission.ts";
import { validate } from "../json-schema.ts";
import type { Definition } from "../ports.ts";

async function wantsApproval(tool: Tool, invocation: ToolInvocation, own: Definition | undefined): Promise<boolean> {
  const { approval } = tool;
  if (typeof approval !== "object" || approval.when !== BY_FUNCTION)
    return fitsApproval(tool, invocation.args, validate);
  // A process that lacks the function cannot make the call either.
  if (!own) return false;
  return own.wantsApproval?.(invocation) ?? true;
}

/**
 * The last word on approval is with the process that makes a call. It alone can run a `when` that is a function, and its
 * tool may have come to need approval since the run recorded it, or since the call was sent off.
 */
export async function holdForApproval(
  invocation: ToolInvocation,
  own: Definition | undefined,
): Promise<ToolOutcome | undefined> {
  for (const tool of own ? [own.tool, invocation.tool] : [invocation.tool]) {
    const isWanted = await wantsApproval(tool, invocation, own);
    if (!isWanted) continue;
    const { groups, expires } = termsIn(tool.approval);
    const given = invocation.approval;
    if (given && (!groups || String(groups) === String(given.groups))) return undefined;
    return { status: "held", topic: "call", text: `${tool.name} needs approval.`, terms: { groups, expires } };
  }
  return undefined;
}
