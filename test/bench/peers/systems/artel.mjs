import { openLoopTeam } from "../../support/agent-loop.mjs";

export async function open({ data, baseUrl, isRestart }) {
  const { artel, run } = await openLoopTeam({ data, baseUrl });
  if (isRestart) void artel.resume("crash");
  return run;
}
