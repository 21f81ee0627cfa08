import { Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { undisguised } from "../../../packages/core/disguises.ts";
import type { CallResult } from "../../../packages/core/state/transcript.ts";
import { excerpt } from "../../../packages/core/text.ts";
import { roundedInText } from "../../../packages/core/toolset/long-integers.ts";
import { isJsonObject, parseJson } from "../../../schemas/json.ts";
import type { Event, ToolCall } from "../../../schemas/types.ts";
import { formatJson } from "../format.ts";
import { Fold } from "../ui/fold.tsx";
import { Badge } from "../ui/status.tsx";
import { Verbatim } from "../ui/text.tsx";

const GIST_CHARS = 80;

export type Outcome = CallResult & { readonly withdrawn?: true | undefined };

/** By call id. A call that ended its task, or that was cut short, has none. */
export function callOutcomes(events: readonly Event[]): Map<string, Outcome> {
  const outcomes = new Map<string, Outcome>();
  for (const { type, data } of events) {
    if (type === "tool.completed") outcomes.set(data.call, data);
    if (type === "tool.in_doubt") outcomes.set(data.call, { status: "in_doubt", output: data.reason });
  }
  return outcomes;
}

/** Each argument under its name, so that a file's content keeps its lines. What is no JSON object, or would be rounded, shows as written. */
function argumentsOf(call: ToolCall): [name: string, text: string][] {
  const args = parseJson(call.arguments);
  if (args === undefined || !isJsonObject(args) || roundedInText(call.arguments))
    return call.arguments ? [["arguments", undisguised(call.arguments)]] : [];
  return Object.entries(args).map(([name, value]) => [undisguised(name), undisguised(formatJson(value))]);
}

interface ToolCallProps {
  readonly call: ToolCall;
  readonly outcome: Outcome | undefined;
  readonly isOpen: boolean;
}

export function ToolCallView({ call, outcome, isOpen }: ToolCallProps): ReactNode {
  const args = argumentsOf(call);
  const summary = (
    <>
      <Wrench />
      <code>{call.name}</code>
      <span className="clipped fill">
        {excerpt(args.map(([, text]) => excerpt(text, GIST_CHARS)).join(" · "), GIST_CHARS)}
      </span>
      {isOpen && <Badge tone="busy">open</Badge>}
      {outcome?.withdrawn && <Badge>withdrawn</Badge>}
      {outcome && !outcome.withdrawn && outcome.status !== "ok" && (
        <Badge tone={outcome.status === "in_doubt" ? "warn" : "bad"}>{outcome.status.replace("_", " ")}</Badge>
      )}
    </>
  );
  return (
    <Fold summary={summary}>
      {() => (
        <>
          {args.map(([name, text]) => (
            <div key={name}>
              <p className="label">{name}</p>
              <Verbatim text={text} />
            </div>
          ))}
          {outcome && (
            <div>
              <p className="label">What came back</p>
              <Verbatim text={formatJson(outcome.output) || "(no output)"} />
            </div>
          )}
        </>
      )}
    </Fold>
  );
}
