import { openLoopTeam } from "../../support/agent-loop.mjs";

export async function open({ data, model: { baseUrl }, isRestart }) {
  const { artel, run } = await openLoopTeam({ data, baseUrl });
  if (isRestart) void artel.resume("crash");
  return run;
}
