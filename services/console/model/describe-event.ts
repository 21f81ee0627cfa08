import { asText, excerpt } from "../../../packages/core/text.ts";
import type { Event, Reply } from "../../../schemas/types.ts";
import { plural } from "../format.ts";
import { describeMedia } from "./media.ts";
import { describeSetback } from "./setbacks.ts";

const GIST_CHARS = 140;

export const describeReply = (reply: Reply): string =>
  "text" in reply ? reply.text : `${reply.approve ? "Approved" : "Denied"}${reply.reason ? `: ${reply.reason}` : ""}`;

function gist(event: Event): string {
  switch (event.type) {
    case "run.started":
      return event.data.request;
    case "run.told":
      return `${event.data.to === undefined ? "Amendment" : `To ${event.data.to}`}: ${event.data.text}`;
    case "task.passed_over":
      return `Passed over, since ${event.data.reason}`;
    case "media.stored":
      return describeMedia(event.data);
    case "run.forked":
      return `From ${event.data.from}, at event ${event.data.at}`;
    case "run.completed":
    case "task.completed":
    case "task.landing":
      return asText(event.data.output);
    case "run.failed":
    case "task.failed":
      return event.data.error.message;
    case "plan.started":
      return plural(event.data.steps.length, event.data.mode === "each" ? "item" : "step");
    case "plan.revised":
      return plural(event.data.steps.length, event.data.steps[0]?.item ? "item" : "step");
    case "task.started":
      return `Attempt ${event.data.attempt}`;
    case "task.waiting":
      return `For: ${event.data.for}`;
    case "task.sent_back":
      return `${describeSetback(event)}: ${event.data.feedback}`;
    case "task.invalidated":
      return describeSetback(event);
    case "task.noted":
    case "person.asked":
    case "tool.held":
      return event.data.text;
    case "model.requested":
      return event.data.model;
    case "model.switched":
    case "model.awaited":
      return `${event.data.model}: ${event.data.reason}`;
    case "tool.retrying":
      return `${event.data.tool}: ${event.data.reason}`;
    case "model.replied":
      return event.data.text.trim() || `Calls ${event.data.calls.map(({ name }) => name).join(", ")}`;
    case "model.failed":
      return event.data.message;
    case "tool.requested":
      return event.data.call.name;
    case "tool.started":
    case "tool.in_doubt":
      return event.data.tool;
    case "tool.completed": {
      const { tool, status, media } = event.data;
      return `${tool}: ${status}${media ? `, with ${plural(media.length, "picture")}` : ""}`;
    }
    case "agent.opened":
    case "agent.accepted":
      return event.data.session;
    case "agent.acted":
      return `${event.data.title}: ${event.data.status}`;
    case "call.claimed":
      return event.data.worker;
    case "call.undelivered":
      return event.data.reason;
    case "run.undone":
    case "run.redone":
    case "workspace.changed":
      return event.data.gap ?? event.data.paths.join(", ");
    case "workspace.set_up":
      return `${event.data.tool}: ${event.data.status}`;
    case "playbook.step_started":
    case "playbook.step_done":
      return event.data.step;
    case "message.asked":
      return `To ${event.data.to}: ${event.data.question}`;
    case "message.answered":
      return event.data.answer;
    case "message.undeliverable":
      return event.data.reason;
    case "person.replied":
      return `${event.by === undefined ? "" : `${event.by}: `}${describeReply(event.data.reply)}`;
    default:
      return "";
  }
}

/** One line that goes beside the event's type and task. */
export const describeEvent = (event: Event): string => excerpt(gist(event), GIST_CHARS);
