import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { pen } from "../support/held-replies.ts";
import { all, byTurn, call, inOrder, type Script, say, shellTool } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

const REQUEST = `Add CSV export to the invoices page.

- Exports follow the filters that are set.
- Amounts keep their currency.`;

const TEAM = {
  name: "feature",
  plan: [
    { id: "study", role: "researcher", task: "Find how exports work today." },
    { id: "design", role: "designer", task: "Decide where the export button goes." },
    { id: "code", role: "coder", task: "Add the export, with tests.", needs: ["study", "design"] },
    { id: "test", tool: "npm_test", reviews: ["code"] },
    { id: "docs", role: "writer", task: "Describe the export in the manual.", needs: ["code"] },
    { id: "review", role: "reviewer", task: "Review the change.", needs: ["test", "docs"], reviews: ["code"] },
    { id: "ship", ask: "Ship it, or what should change?", needs: ["review"] },
  ],
  result: "code",
  verify: "checker",
  roles: { researcher: { tools: ["list_files"] }, coder: { tools: ["write_file", "ask_agent"] } },
  tools: { npm_test: shellTool("sleep 0.3; echo '14 tests passed'", { effect: "idempotent" }) },
  prices: Object.fromEntries(
    ["researcher", "designer", "coder", "writer", "reviewer", "checker"].map((role) => [
      `openai/${role}`,
      { input: 3, output: 15 },
    ]),
  ),
};

/** Replies that take time give the timeline something to draw. */
const after =
  (ms: number, script: Script): Script =>
  () =>
    sleep(ms, script);

const scripts = (secondAttempt: Script) => ({
  researcher: byTurn(
    after(300, call("list_files")),
    after(
      700,
      call("finish", {
        result: "PDF export goes through `exportRows()`.",
        assumptions: ["No export has more than 50,000 rows."],
      }),
    ),
    after(300, say("Yes, `exportRows()` applies the filters.")),
  ),
  designer: after(600, say("Put it in the toolbar, beside PDF.")),
  coder: byTurn(
    after(400, call("ask_agent", { to: "study", question: "Does `exportRows()` apply the filters?", wait: true })),
    after(
      700,
      all(call("write_file", { path: "src/csv.ts", content: "export const toCsv = (rows) =>\n  rows.join('\\n');\n" })),
    ),
    after(400, say("Added `toCsv()` and a toolbar button.")),
    secondAttempt,
  ),
  writer: after(500, say("The manual has a section on CSV export.")),
  reviewer: inOrder(
    after(
      600,
      call("review", {
        verdict: "rework",
        feedback: "A comma in a customer's name shifts every later column. Quote the fields.",
      }),
    ),
    after(500, call("review", { verdict: "accept", feedback: "Fields are quoted now." })),
  ),
  checker: call("verify", {
    checks: ["R1", "R2", "R3", "R4"].map((id) => ({ id, met: true, evidence: "A test covers it." })),
  }),
});

describe.runIf(hasChromium)("the look of the console", () => {
  it("fits every page into a wide and a narrow window, in both themes", async () => {
    const typing = pen();
    const { page, open, startRun, post, card, side, status, button } = await consoleScene(TEAM, scripts(typing.reply));
    const look = (name: string) => lookAt(page, name);

    await open();
    await shows(page.getByRole("main"), "No runs yet");
    await look("empty");
    await open("new");
    await page.getByLabel("Request").fill(REQUEST);
    await look("new");

    await startRun("csv-export", REQUEST, { constraints: ["Add no dependency."] });
    await open("runs/csv-export?task=code");
    await shows(card("code"), "sent back");
    await typing.write("Every field now goes through quote(), which also doubles any quotation mark inside it.");
    await shows(side, "quotation mark");
    await look("rework");
    await button("Why?").click();
    await look("why");
    typing.end();

    await button("Close task").click();
    await shows(side, "Ship it");
    await look("question");
    await open("inbox");
    await shows(page.getByRole("main"), "Ship it");
    await look("inbox");
    await button("Approve").click();
    await open("runs/csv-export");
    await shows(status, "completed");
    for (const view of ["graph", "timeline", "brief", "usage", "events", "changes", "files"]) {
      await button(view).click();
      await expect.poll(() => page.locator(".loading, [aria-busy=true]").count(), { timeout: 60_000 }).toBe(0);
      await look(view);
    }
    await button("src").click();
    await button("csv.ts").click();
    await shows(page.locator(".stage"), "toCsv");
    await look("file");
    await button("Fork").click();
    await look("dialog");
    await page.keyboard.press("Escape");

    await open("runs");
    await shows(page.getByRole("table"), "csv-export");
    await look("runs");
    const step = {
      id: "notes",
      goal: "Write the release notes.",
      actions: ["Read the log.", "Group the changes."],
      tools: ["read_file"],
      success: "Each change is named once.",
    };
    await post("playbooks", {
      name: "release",
      steps: [step, { id: "tag", goal: "Tag the release.", check: "npm_test" }],
    });
    await post("memories", {
      playbook: "release",
      step: "notes",
      tldr: "Leave out merge commits",
      detail: "They repeat the changes.",
    });
    await open("playbooks");
    await shows(page.getByRole("main"), "merge commits");
    await look("playbooks");
  }, 300_000);

  it("fits the page that asks for the token", async () => {
    const { page, open, expectFailedRequests } = await consoleScene(
      {},
      { lead: say("Done.") },
      { ARTEL_TOKEN: "a-long-enough-token" },
    );
    expectFailedRequests(/401/);
    await open();
    await page.getByLabel("Token").waitFor();
    await lookAt(page, "sign-in");
  });
});
