import { expect, test } from "vitest";
import { step } from "../../../story.fixture.ts";
import { repo } from "../../../verdicts/verdicts.fixture.ts";

function requestOn(machine: object, rest = {}) {
  const run = repo([step("scout"), step("code", { needs: ["scout"] })], rest);
  Object.assign(run.workspace, { folder: { top: { names: [], count: 0 }, ...machine } });
  run.says("scout", "Found.");
  return JSON.stringify(run.effect("code", "model").work({}));
}

test("an agent on a Mac is told of that sandbox, and of no other", () => {
  const request = requestOn({ isOnMac: true });
  expect(request).toContain("refuses /tmp, so use $TMPDIR. Ports on localhost count as the network.");
  expect(request).not.toMatch(/is on localhost|look empty|\/tmp and/);
});

test("bubblewrap and a container have a localhost of their own", () => {
  for (const request of [requestOn({}), requestOn({ isOnMac: true }, { sandbox: { image: "node" } })]) {
    expect(request).toContain("a server started in the same call is on localhost");
    expect(request).not.toContain("macOS");
  }
});
