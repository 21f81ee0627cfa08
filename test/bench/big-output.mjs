// Memory under a flood of output. A run's one step is a declared command that prints 1 GB, through the library and the
// real log. The figure is this process's peak resident size over its whole life, as the kernel counts it.
import { join } from "node:path";
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";

const PRINTED_BYTES = 2 ** 30;
const TARGET_MB = 300;

export default async function ({ scratch }) {
  const team = defineTeam({
    name: "flood",
    sandbox: "none",
    plan: [{ id: "print", tool: "print" }],
    tools: { print: { command: ["sh", "-c", `yes 'a line of output' | head -c ${PRINTED_BYTES}; echo THE-END`] } },
  });
  const artel = await openArtel({ data: join(scratch, "data"), teams: [team] });
  const { status, output, error } = await artel.run({ team: "flood", request: "Print.", workspace: scratch });
  await artel.close();
  if (status !== "completed" || !output.endsWith("THE-END"))
    throw new Error(`The output was not read to its end. ${error?.message ?? ""}`);
  const value = (process.resourceUsage().maxRSS * 1024) / 1e6;
  return [
    {
      measure: "Peak memory while a tool prints 1 GB",
      value,
      unit: "MB",
      target: `under ${TARGET_MB}`,
      met: value < TARGET_MB,
    },
  ];
}
