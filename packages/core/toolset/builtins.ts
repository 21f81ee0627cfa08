import { z } from "zod";
import { CAPS } from "../../../schemas/caps.ts";
import { Json, type JsonObject } from "../../../schemas/json.ts";
import { ToolName } from "../../../schemas/names.ts";
import { RequirementCheck } from "../../../schemas/outcome.ts";
import { ResultCondition, Step } from "../../../schemas/step.ts";
import type { ToolEffect, ToolOf } from "../../../schemas/types.ts";

const text = z.string();
const words = z.string().regex(/\S/, "it cannot be empty");
const offset = z.number().min(0).transform(Math.floor).optional();
const count = offset;
const step = Step.omit({ groups: true, expires: true, baseline: true }).extend({ when: ResultCondition.optional() });
const steps = z.array(step).max(CAPS.planSteps);

const tool = <Shape extends z.ZodRawShape>(effect: ToolEffect, description: string, shape: Shape) => ({
  effect,
  description,
  args: z.object(shape),
});

/** What an outside agent's request for permission is recorded as. No tool of a team can have this name. */
export const PERMISSION = "agent/permission";

/** Tools that come with a task's place in the run. Every word here is paid for in each model call. */
const GIVEN = {
  finish: tool("none", "End your task with its result. List what you assumed and could not confirm.", {
    result: Json,
    assumptions: z.array(text).optional(),
  }),
  give_up: tool("none", "Fail your task if it cannot be done.", { reason: text }),
  delegate: tool(
    "none",
    "Hand a task to an agent, who sees the brief but not your conversation. It gets the whole results of the tasks whose ids are in `needs`, so never write a result out again.",
    {
      role: text,
      task: words,
      input: Json.optional(),
      needs: z.array(text).optional(),
    },
  ),
  plan: tool(
    "none",
    "Run steps, each as soon as the steps it `needs` are done; it gets their results. A step has `role` and `task`, " +
      "or one of your tools in `tool` with `args`, or `ask` for a person. It may send back the steps it `reviews`. " +
      'In `args` and `input`, {"$from": STEP, "path": POINTER} stands for a result or a part. With `each`, a list or a $from of one, a step runs for every item, and {"$item": POINTER} stands for a part of that. With `when` it runs only if that value `equals` the one given, or else is not empty. Mode "wave" returns to you after each round.',
    { steps: steps.min(1), mode: z.enum(["full", "wave"]).optional() },
  ),
  continue_plan: tool("none", "Run the next wave, or stop. `steps` replaces those not yet started.", {
    action: z.enum(["continue", "stop"]),
    steps: steps.optional(),
  }),
  review: tool("none", "End your task with a verdict. `steps` limits which steps a rework sends back.", {
    verdict: z.enum(["accept", "rework"]),
    feedback: text,
    steps: z.array(text).optional(),
  }),
  verify: tool("none", "End your task with one check for each requirement.", { checks: z.array(RequirementCheck) }),
  [PERMISSION]: tool("none", "", { title: text, input: Json.optional() }),
  step_done: tool("idempotent", "Close the current playbook step, with evidence of its success.", { evidence: text }),
};

/** Tools that a role has by listing them. */
const LISTED = {
  read_file: tool(
    "none",
    "Read a text file, a PDF or a picture. With `line`, get `lines` numbered lines from there. `offset` counts characters.",
    { path: text, line: count, lines: count, offset },
  ),
  list_files: tool("none", "List the files under a folder, less what git ignores.", {
    path: text.optional(),
    glob: text.optional(),
  }),
  search_files: tool("none", "Find the lines that match a JavaScript regex, with `context` lines around each.", {
    pattern: text,
    path: text.optional(),
    glob: text.optional(),
    context: count,
  }),
  write_file: tool("idempotent", "Write a whole file, making missing folders.", { path: text, content: text }),
  edit_file: tool("once", "Replace `old`, which must occur exactly once in the file unless `all` is true.", {
    path: text,
    old: text,
    new: text,
    all: z.boolean().optional(),
  }),
  bash: tool("once", "Run a bash command in the workspace.", { command: words, network: z.boolean().optional() }),
  fetch_url: tool("none", "Fetch a web page as text.", { url: text }),
  read_result: tool(
    "none",
    "Read the result of a task or call, from the character `offset` on, or only the lines that match the regex `pattern`.",
    {
      task: text,
      offset,
      pattern: text.optional(),
    },
  ),
  ask_agent: tool("none", "Ask another agent, by task id or role. Without `wait` the answer comes in a later turn.", {
    to: text,
    question: words,
    wait: z.boolean().optional(),
  }),
  ask_user: tool("none", "Ask the user, and wait for the answer.", {
    question: words,
    options: z.array(text).optional(),
  }),
  recall: tool("none", "Search the notes from earlier runs, in full.", { query: text }),
  remember: tool("none", "Leave a note for later runs of this step. The same `tldr` replaces the note.", {
    tldr: words,
    detail: text,
  }),
  save_script: tool(
    "idempotent",
    "Keep a script as a new tool. It starts with #! and gets its arguments as JSON on stdin.",
    {
      name: ToolName,
      description: text,
      script: words,
    },
  ),
  propose_fix: tool("idempotent", "Ask a person to approve new content for a protected file.", {
    path: text,
    problem: text,
    content: text,
  }),
};

export const BUILTINS = { ...GIVEN, ...LISTED };
export type BuiltinName = keyof typeof BUILTINS;
export type ArgsOf<Name extends BuiltinName> = z.output<(typeof BUILTINS)[Name]["args"]>;

export const LISTABLE: readonly string[] = Object.keys(LISTED);
export const isBuiltin = (name: string): name is BuiltinName => Object.hasOwn(BUILTINS, name);

const among =
  (...names: BuiltinName[]) =>
  (name: string): boolean =>
    (names as string[]).includes(name);

export const readsWorkspace = among("read_file", "list_files", "search_files");
export const endsTask = among("finish", "give_up", "review", "verify");
export const handsOutWork = among("delegate", "plan", "continue_plan");
export const asks = among("ask_agent", "ask_user");
export const waitsForOthers = (name: string): boolean => handsOutWork(name) || asks(name);
/** A playbook step must name these, as it must declared and MCP tools. */
export const touchesWorkspace = among("read_file", "list_files", "search_files", "write_file", "edit_file", "bash");
export const servesSideTurns = among("read_file", "list_files", "search_files", "fetch_url", "read_result", "recall");
export const servesAsStep = (name: string): boolean => touchesWorkspace(name) || name === "fetch_url";

/** Leaves out what costs tokens and tells a model nothing. The zod schema still checks it. */
function trim({ jsonSchema: schema }: { jsonSchema: Record<string, unknown> }): void {
  for (const key of ["pattern", "maxItems", "minItems", "minimum", "propertyNames", "additionalProperties"]) {
    delete schema[key];
  }
}

const described = new Map<BuiltinName, ToolOf<"builtin">>();

export function builtinTool(name: BuiltinName): ToolOf<"builtin"> {
  let known = described.get(name);
  if (!known) {
    const { effect, description, args } = BUILTINS[name];
    const { $schema: _, ...parameters } = z.toJSONSchema(args, { io: "input", override: trim });
    known = { kind: "builtin", name, description, effect, parameters: parameters as JsonObject };
    described.set(name, known);
  }
  return known;
}
