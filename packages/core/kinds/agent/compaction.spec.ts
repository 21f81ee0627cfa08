import { expect, test } from "vitest";
import { describeEvent } from "../../debugging/describe-event.ts";
import { story, types } from "../../story.fixture.ts";

const auditor = () =>
  story({ lead: "a", roles: { a: { tools: ["read_file"], contextTokens: 8000, maxOutputTokens: 500, turns: 99 } } });

/** Reads pages until it is asked for a summary. Returns the request before that. */
function readUntilAsked(run) {
  for (;;) {
    const before = run.request("a");
    run.calls("a", ["read_file", { path: `page${run.log.length}` }]);
    run.toolReturns("a", { status: "ok", output: `page ${run.log.length} `.repeat(400) });
    if (run.log.at(-1).data.summaryOf) return before;
  }
}

test("the summary is asked for at the end of what is cached, and takes the place of the list of calls", () => {
  const run = auditor();
  const before = readUntilAsked(run);
  const asked = run.request("a");
  expect(asked.messages.slice(0, before.messages.length)).toEqual(before.messages);
  expect(asked.tools).toEqual(before.tools);
  expect(run.news("a")).toContain("summary");
  const events = run.reply("a", { text: "Finding one.", calls: [{ name: "read_file", arguments: '{"path":"x"}' }] });
  expect(types(events)).toEqual(["model.replied a", "context.compacted a", "model.requested a"]);
  expect(run.prompt("a")).toContain("Finding one.");
  expect(run.prompt("a")).not.toMatch(/The last calls|summary/);
});

test("it is cut to a tenth of the context", () => {
  const run = auditor();
  readUntilAsked(run);
  run.says("a", "A finding. ".repeat(3000));
  expect(run.all("context.compacted")[0].data.summary.length).toBeLessThan(4000);
});

test("if none comes, the last one stays, and the list of calls serves for the rest", () => {
  const run = auditor();
  readUntilAsked(run);
  run.says("a", "Finding one.");
  readUntilAsked(run);
  expect(run.prompt("a")).toContain("Finding one.");
  run.model("a", { kind: "transient", message: "Busy." });
  expect(run.prompt("a")).toMatch(/Finding one.*The last calls/s);
  expect(run.log.at(-1).data.summaryOf).toBeUndefined();
});

test("a summary is not shown as something that the agent said", () => {
  const run = auditor();
  readUntilAsked(run);
  const [replied] = run.says("a", "Finding one.");
  expect(describeEvent(replied).what).toBe("summed up its work");
});

test("a message that it is working on stays word for word, and one that it has answered goes", () => {
  const run = auditor();
  run.says("a", "The audit.");
  run.order({ type: "say", text: "Why so short?" });
  run.says("a", "There was little.");
  run.order({ type: "say", text: "Now audit the billing code." });
  readUntilAsked(run);
  run.model("a", { kind: "transient", message: "Busy." });
  expect(run.prompt("a")).toContain("<message>\nNow audit the billing code.\n</message>");
  expect(run.prompt("a")).not.toContain("Why so short?");
});
