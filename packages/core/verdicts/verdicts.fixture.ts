import { step, story, tool } from "../story.fixture.ts";

type Run = ReturnType<typeof story>;

export const check = { id: "test", tool: "suite", reviews: ["code"] };
export const FAILS = { status: "failed", output: "not ok - adds" } as const;

/** Every agent has a shell. */
export const repo = (plan: object[] | undefined, rest = {}) =>
  story({
    ...(plan ? { plan } : { lead: "lead" }),
    roles: {
      worker: { instructions: "Work.", tools: ["bash"] },
      lead: { instructions: "Lead.", tools: ["bash", "suite"], delegates: ["worker"] },
    },
    tools: { suite: tool("idempotent", { network: false }), push: tool() },
    ...rest,
  });

/** Ends a task's call, which has changed these files. */
export const leaves = (run: Run, task: string, ...paths: string[]) =>
  run.when({
    type: "tool",
    effect: run.effect(task, "tool"),
    result: { status: "ok", output: "Done." },
    changed: { paths, count: paths.length },
  });

export function writes(run: Run, task: string, ...paths: string[]) {
  run.calls(task, ["bash", { command: `edit ${run.log.length}` }]);
  leaves(run, task, ...paths);
}

export function works(run: Run, task: string, ...paths: string[]) {
  writes(run, task, ...paths);
  run.says(task, "Done.");
}

export const accepts = (run: Run, task: string) =>
  run.calls(task, ["review", { verdict: "accept", feedback: "Good." }]);

/** The tasks whose tools are running. */
export const running = (run: Run) => run.effects().flatMap(({ kind, task }) => (kind === "tool" ? task : []));

export const attempts = (run: Run) => Object.fromEntries(run.summary().tasks.map((task) => [task.id, task.attempts]));

/** `code` has passed its check, and `polish` has changed a file since. */
export function polished(later: object[] = [], rest = {}) {
  const run = repo([step("code"), check, step("polish", { needs: ["test"] }), ...later], rest);
  works(run, "code", "a.js");
  run.toolReturns("test");
  works(run, "polish", "b.js");
  return run;
}
