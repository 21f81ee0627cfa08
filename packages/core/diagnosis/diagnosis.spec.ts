import { describe, expect, test } from "vitest";
import { Diagnosis } from "../../../schemas/diagnosis.ts";
import { step, story, tool } from "../story.fixture.ts";
import { diagnose } from "./index.ts";

type Run = ReturnType<typeof story>;

/** Each finding as its kind, its task, and the types of the events that it points at. */
const found = ({ log }: Run) =>
  Diagnosis.parse(diagnose(log)).findings.map(
    ({ kind, task, seqs }) => `${kind} ${task}: ${seqs.map((seq) => log[seq - 1]?.type).join(" ")}`,
  );
const kinds = ({ log }: Run) => diagnose(log).findings.map(({ kind }) => kind);

const TOOLS = ["read_file", "write_file", "bash", "ask_agent", "ask_user", "suite"];
const team = (plan: object[], role = {}, rest = {}) =>
  story({ plan, roles: { worker: { tools: TOOLS, ...role } }, tools: { suite: tool("none") }, ...rest });
const alone = (role = {}) => team([step("a")], role);

function use(run: Run, task: string, name: string, args: object, output = "Same.") {
  run.calls(task, [name, args]);
  run.toolReturns(task, { status: "ok", output });
}
const read = (run: Run, output?: string, path = "f") => use(run, "a", "read_file", { path }, output);
function change(run: Run, task: string, path: string, content?: string) {
  run.calls(task, content ? ["write_file", { path, content }] : ["bash", { command: "make" }]);
  const result = { status: "ok", output: "Done.", ...(content && { seen: { [path]: content } }) } as const;
  run.when({ type: "tool", effect: run.effect(task, "tool"), result, changed: { paths: [path], count: 1 } });
}
function times(count: number, act: (index: number) => unknown) {
  for (let index = 0; index < count; index++) act(index);
}
function ended(run: Run, task = "a") {
  run.says(task, "Done.");
  expect(run.summary().status).toBe("completed");
  return run;
}
const sendBack = (run: Run) => run.calls("r", ["review", { verdict: "rework", feedback: "No." }]);

describe("repetition", () => {
  test("is a third call with the same result, once the attempt is over", () => {
    const run = alone();
    times(3, () => read(run));
    expect(found(run)).toEqual([]);
    expect(found(ended(run))).toEqual(["repetition a: tool.completed tool.completed tool.completed"]);
  });

  test("of a long loop names the count, and only the events at its ends", () => {
    const run = alone({ turns: 50 });
    times(30, () => read(run));
    const [finding] = diagnose(ended(run).log).findings;
    expect([finding?.seqs.length, finding?.seqs.at(-1)]).toEqual([20, run.all("tool.completed").at(-1)?.seq]);
    expect(finding?.text).toContain("30 times");
  });

  test("is not excused by a result that the agent changed itself", () => {
    const run = alone();
    times(3, () => read(run));
    change(run, "a", "f", "new");
    read(run, "new");
    expect(kinds(ended(run))).toEqual(["repetition"]);
  });

  test.each<[string, (run: Run) => void]>([
    ["a second call", (run) => times(2, () => read(run))],
    ["a command that changes files each time", (run) => times(4, () => change(run, "a", "f"))],
    [
      "polling with pauses, until the result changes",
      (run) => {
        times(4, () => [read(run, "Pending."), use(run, "a", "bash", { command: "sleep 5" })]);
        read(run, "Ready.");
      },
    ],
    ["a test after each edit", (run) => times(4, (n) => [change(run, "a", "f", `v${n}`), use(run, "a", "suite", {})])],
  ])("is not %s", (_, act) => {
    const run = alone();
    act(run);
    expect(found(ended(run))).toEqual([]);
  });

  test("is not one call in each attempt, or in each item", () => {
    const run = team([step("a"), step("r", { reviews: ["a"] })]);
    times(3, (n) => [read(run), run.says("a", `Draft ${n}.`), sendBack(run)]);
    expect(found(run)).toEqual([]);
    const list = team([step("a", { each: [1, 2, 3] })], { workspace: "shared" });
    for (const item of ["a.1", "a.2", "a.3"]) {
      use(list, item, "read_file", { path: "f" });
      list.says(item, "Done.");
    }
    expect([list.summary().status, found(list)]).toEqual(["completed", []]);
  });
});

describe("unchecked", () => {
  function polished(first: string, second: string) {
    // With `reviews`, it would be run again.
    const run = team([step("code"), { id: "test", tool: "suite", needs: ["code"] }, step("a", { needs: ["test"] })]);
    change(run, "code", first);
    run.says("code", "Done.");
    run.toolReturns("test");
    change(run, "a", second);
    return run;
  }

  test("is a change after the last check that passed, in a run that has completed", () => {
    const run = polished("a.js", "b.js");
    expect(found(run)).toEqual([]);
    expect(found(ended(run))).toEqual(["unchecked a: tool.completed workspace.changed"]);
  });

  test("counts a command that only follows a writer as a check, unless its result is handed on", () => {
    const after = (last: object) => {
      const run = team([step("code"), { id: "test", tool: "suite", needs: ["code"] }, step("a", last)]);
      change(run, "code", "a.js");
      run.says("code", "Done.");
      run.toolReturns("test");
      change(run, "a", "b.js");
      return kinds(ended(run));
    };
    expect([after({ needs: ["test"] }), after({ input: { list: { $from: "test" } } })]).toEqual([["unchecked"], []]);
  });

  test("is not a change after which the agent ran the check itself", () => {
    const run = polished("a.js", "b.js");
    use(run, "a", "suite", {});
    expect(found(ended(run))).toEqual([]);
  });

  test("is Markdown only where Markdown is what was checked", () => {
    expect(kinds(ended(polished("a.js", "NOTES.md")))).toEqual([]);
    expect(kinds(ended(polished("a.md", "NOTES.md")))).toEqual(["unchecked"]);
  });
});

describe("stuck_check", () => {
  function failing(between: (run: ReturnType<typeof team>) => void, second = "not ok 1 (14 ms)") {
    const run = team([step("code"), { id: "test", tool: "suite", reviews: ["code"] }]);
    change(run, "code", "a.js");
    run.says("code", "Done.");
    run.toolReturns("test", { status: "failed", output: "not ok 1 (12 ms)" });
    between(run);
    run.says("code", "It is not mine.");
    run.toolReturns("test", { status: "failed", output: second });
    return kinds(run);
  }

  test("is the same failure twice, but for its numbers, with no file changed", () => {
    expect(failing(() => {})).toEqual(["stuck_check"]);
    expect(failing((run) => change(run, "code", "b.js"))).toEqual([]);
    expect(failing(() => {}, "not ok 2 other")).toEqual([]);
  });
});

describe("unconfirmed", () => {
  function assuming(later: object[], rest = {}) {
    const run = team([step("a"), ...later], {}, rest);
    run.calls("a", ["finish", { result: "Ten.", assumptions: ["Prices are in euros."] }]);
    return run;
  }

  test("is an assumption upstream of the output", () => {
    const run = ended(assuming([step("b", { needs: ["a"] })]), "b");
    expect(found(run)).toEqual(["unconfirmed a: task.completed task.completed"]);
  });

  test("is not one that the output does not rest on", () => {
    expect(found(ended(assuming([step("b")]), "b"))).toEqual([]);
  });

  test("is not one that a person or the verifier was shown, and accepted", () => {
    const asked = assuming([{ id: "gate", ask: "Good?", needs: ["a"] }], { result: "a" });
    expect(asked.summary().questions[0]?.text).toContain("in euros");
    asked.person({ approve: true });
    const verified = assuming([], { verify: "worker" });
    expect(verified.prompt("verify")).toContain("in euros");
    verified.calls("verify", ["verify", { checks: [{ id: "R1", met: true, evidence: "Seen." }] }]);
    for (const run of [asked, verified]) expect([run.summary().status, found(run)]).toEqual(["completed", []]);
  });
});

describe("lost_context", () => {
  function compacted() {
    const run = alone();
    read(run, "One.", "first");
    read(run, "Two.", "second");
    run.model("a", { kind: "overflow", message: "Too long." });
    return run;
  }

  test("is fetching again what was dropped", () => {
    const run = compacted();
    read(run, "One.", "first");
    expect(found(run)).toEqual(["lost_context a: tool.completed context.compacted tool.completed"]);
  });

  test("is not fetching what has changed, or what was kept", () => {
    const run = compacted();
    read(run, "Changed.", "first");
    read(run, "Two.", "second");
    expect(found(ended(run))).toEqual([]);
  });
});

describe("unanswered", () => {
  function unheard() {
    const run = team([step("b"), step("a", { needs: ["b"] })]);
    run.says("b", "Notes.");
    run.calls("a", ["ask_agent", { to: "nobody", question: "Which unit?", wait: true }]);
    return run;
  }

  test("is a result after a question that reached nobody", () => {
    expect(found(ended(unheard()))).toEqual(["unanswered a: message.asked message.undeliverable task.completed"]);
  });

  test("is not one that was then put to another agent, or after which the asker gave up", () => {
    const run = unheard();
    run.calls("a", ["ask_agent", { to: "b", question: "Which unit?", wait: true }]);
    run.says(run.thinking()[0] ?? "", "Metres.");
    expect(found(ended(run))).toEqual([]);
    const stopped = unheard();
    stopped.calls("a", ["give_up", { reason: "Nobody knows." }]);
    expect(found(stopped)).toEqual([]);
  });
});

describe("rework", () => {
  function reworked(versions: string[], write?: (run: Run, version: string) => void, reviews = ["a"]) {
    const others = reviews.slice(1);
    const run = team([...reviews.map((id) => step(id)), step("r", { reviews })], { workspace: "shared" });
    for (const version of versions) {
      write?.(run, version);
      run.says("a", version);
      for (const other of others) run.says(other, `At ${run.log.length}.`);
      sendBack(run);
    }
    return run;
  }

  test("is ping_pong when an earlier output comes back", () => {
    expect(found(reworked(["A", "B", "A"]))).toEqual(["ping_pong a: task.completed task.completed task.completed"]);
    expect(found(reworked(["A", "B", "C"]))).toEqual([]);
  });

  test("is ping_pong when earlier files come back, whatever is said of them", () => {
    const contents = ["tabs", "spaces", "tabs"];
    const run = reworked(["A", "B", "C"], (run) => change(run, "a", "f", contents.shift()));
    expect(kinds(run)).toEqual(["ping_pong"]);
  });

  test("is not the same words about other files", () => {
    const words = ["Done.", "Mended.", "Done."];
    expect(found(reworked(words, (run) => change(run, "a", "f", `v${run.log.length}`)))).toEqual([]);
    expect(found(reworked(words, (run) => change(run, "a", "f")))).toEqual([]);
    expect(found(reworked(["Done.", "Done."], (run) => change(run, "a", "f")))).toEqual([]);
  });

  test("is ignored_feedback when the same work is turned down twice, unless others were sent back with it", () => {
    expect(found(reworked(["A", "A"]))).toEqual([
      "ignored_feedback a: task.completed task.sent_back task.completed task.sent_back",
    ]);
    expect(found(reworked(["A", "A"], undefined, ["a", "b"]))).toEqual([]);
  });
});

describe("retyped", () => {
  const REPORT = 'A "line" of the report.\n'.repeat(100);
  function led(report: string, ending: [string, object]) {
    const run = story({ lead: "lead", roles: { lead: { delegates: ["worker"] }, worker: {} } });
    run.calls("lead", ["delegate", { role: "worker", task: "Report." }]);
    run.says(run.thinking()[0] ?? "", report);
    run.calls("lead", ending);
    return run;
  }

  test("is a child's long result in a result, or in another child's task", () => {
    const finding = ["retyped lead: task.completed model.replied"];
    expect(found(led(REPORT, ["finish", { result: `Here it is:\n${REPORT}` }]))).toEqual(finding);
    expect(found(led(REPORT, ["delegate", { role: "worker", task: `Check:\n${REPORT}` }]))).toEqual(finding);
  });

  test("is a result that is the whole of a file, which a tool step could have saved", () => {
    const saving = (content: string) => {
      const run = team([step("b"), step("a", { needs: ["b"] })]);
      run.says("b", REPORT);
      change(run, "a", "report.md", content);
      return diagnose(run.log).findings.map(({ remedy }) => remedy);
    };
    expect([saving(REPORT), saving(`# Title\n${REPORT}`)]).toEqual([[expect.stringMatching(/^Save .*"args"/)], []]);
  });

  test("tells a lead to save a child's result in the plan that makes it", () => {
    const run = story({ lead: "lead", roles: { lead: { delegates: ["worker"], tools: ["write_file"] }, worker: {} } });
    run.calls("lead", ["delegate", { role: "worker", task: "Report." }]);
    run.says(run.thinking()[0] ?? "", REPORT);
    change(run, "lead", "report.md", REPORT);
    expect(diagnose(run.log).findings).toMatchObject([{ remedy: expect.stringContaining("in one plan with") }]);
  });

  test("is not a reference, a revision or a short result", () => {
    const referred = led(REPORT, ["finish", { result: { $from: "worker" } }]);
    expect([referred.summary().status, found(referred)]).toEqual(["completed", []]);
    expect(found(led(REPORT, ["finish", { result: REPORT.replace("line", "row") }]))).toEqual([]);
    expect(found(led("Short.", ["finish", { result: `${REPORT}Short.` }]))).toEqual([]);
  });

  test("is not an addition by an agent that could not have referred to the rest", () => {
    const ending = (text: string) => {
      const run = team([step("b"), step("a", { needs: ["b"] })]);
      run.says("b", REPORT);
      run.says("a", text);
      return kinds(run);
    };
    expect([ending(REPORT), ending(`${REPORT}One more.`)]).toEqual([["retyped"], []]);
  });
});

test("overstepped is a third turn with a tool that was not offered, and not bad arguments", () => {
  const calling = (count: number, name: string) => {
    const run = alone();
    times(count, (n) => run.calls("a", [name, { n }]));
    return kinds(ended(run));
  };
  expect([calling(3, "deploy"), calling(2, "deploy"), calling(3, "read_file")]).toEqual([["overstepped"], [], []]);
});

test("malformed is a task that never met its schema, and not one that mended its result", () => {
  const saying = (...texts: string[]) => {
    const run = alone({ output: { type: "number" } });
    for (const text of texts) run.says("a", text);
    return found(run);
  };
  expect(saying("One.", "Two.", "Three.")).toEqual(["malformed a: task.started task.failed"]);
  expect(saying("One.", "Two.", "3")).toEqual([]);
});

test("out_of_turns lasts only while the failure stands", () => {
  const run = alone({ turns: 2 });
  times(2, (n) => read(run, `Part ${n}.`));
  expect(found(run)).toEqual(["out_of_turns a: task.started task.failed"]);
  run.order({ type: "resume" });
  expect(found(ended(run))).toEqual([]);
});
