import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Scene, say, scene, shellTool } from "../support/scene.ts";

export const addTeam = (world: Scene, name: string, parts: object) =>
  writeFileSync(join(world.teams, `${name}.json`), JSON.stringify({ name, sandbox: "none", ...parts }));

export const PARCEL = { plan: [{ id: "parcel", wait: { for: "parcel", timeout: "14d" } }] };

/** A team whose step `fraud` is a child team. That has an agent look, writes a file, and waits for a parcel. */
export async function returnScene(more: object[] = []) {
  const plan = [
    { id: "note", tool: "note" },
    { id: "triage", role: "clerk", task: "Sort it." },
    { id: "fraud", team: "./fraud.json", task: "Look for fraud.", needs: ["triage", "note"] },
    ...more,
  ];
  const tools = { note: shellTool("echo outer > outer.txt", { effect: "idempotent" }) };
  const world = await scene({ plan, tools, result: "fraud" }, { clerk: say("Fine.") });
  addTeam(world, "fraud", {
    roles: { sleuth: { model: "openai/clerk", instructions: "Look." } },
    tools: { mark: shellTool('echo inner > inner.txt; echo "$TRACEPARENT"', { effect: "idempotent" }) },
    plan: [
      { id: "look", role: "sleuth", task: "Look." },
      { id: "mark", tool: "mark", needs: ["look"] },
      { ...PARCEL.plan[0], needs: ["mark"] },
    ],
  });
  return world;
}

/** It makes a label, and then comes to `last`. The label's compensation runs the shell text `cancel`. */
export const labelScene = (last: object, cancel = "true") =>
  scene(
    {
      plan: [
        { id: "label", tool: "make_label", compensate: "cancel_label" },
        { id: "last", needs: ["label"], ...last },
      ],
      tools: {
        make_label: shellTool("echo L1"),
        cancel_label: shellTool(cancel),
        fail: shellTool("exit 1", { effect: "none" }),
      },
    },
    {},
  );
