import { describe, expect, it } from "vitest";
import { call } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

describe.runIf(hasChromium)("findings in the console", () => {
  it("are on the run's page, and stay while their seqs lead to the events", async () => {
    const { page, open, startRun } = await consoleScene(
      { roles: { agent: { tools: ["list_files"], turns: 3 } } },
      { agent: call("list_files") },
    );
    await startRun("r1", "Do the job.");
    await open("runs/r1");
    const findings = page.getByRole("region", { name: "Findings" });
    await shows(findings, "made the same call 3 times");
    const link = findings.getByRole("button", { name: /^Show event/ }).last();
    const seq = await link.innerText();
    await link.click();
    const newest = page.locator(".events > li").first();
    await shows(newest, "tool.completed");
    expect(await newest.locator(".seq").innerText()).toBe(seq);
    await shows(findings, "2 findings");
  });
});
