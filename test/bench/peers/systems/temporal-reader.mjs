// The agent loop once more, since a Temporal workflow is bundled apart and may import nothing of Node.
import { continueAsNew, proxyActivities, workflowInfo } from "@temporalio/workflow";

const activities = proxyActivities({ startToCloseTimeout: "1m" });

export async function reader(messages) {
  while (!workflowInfo().continueAsNewSuggested) {
    const reply = await activities.askModel(messages);
    if (!reply.tool_calls) return reply.content;
    messages.push(reply, { role: "tool", tool_call_id: reply.tool_calls[0].id, content: await activities.fetchPage() });
  }
  return continueAsNew(messages);
}
