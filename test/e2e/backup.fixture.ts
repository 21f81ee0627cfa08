import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder, shellTool } from "../support/scene.ts";

/** A return that pays and mails once its parcel is there. `calls` has each call's tool and key. */
export function returnTeam() {
  const file = join(scratchFolder(), "calls");
  const noting = (name: string, effect: string) =>
    shellTool(`echo "${name} $ARTEL_IDEMPOTENCY_KEY" >> "${file}"`, { effect });
  const tools = {
    label: noting("label", "once"),
    refund: noting("refund", "idempotent"),
    mail: noting("mail", "once"),
  };
  const plan = [
    { id: "label", tool: "label" },
    { id: "parcel", wait: { for: "parcel", timeout: "14d" }, needs: ["label"] },
    { id: "refund", tool: "refund", needs: ["parcel"] },
    { id: "mail", tool: "mail", needs: ["refund"] },
  ];
  const calls = () =>
    readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => line.split(" "));
  return { team: { tools, plan }, calls };
}
