import { byTurn, call, type Reply, say, scene } from "../support/scene.ts";

/** A team that asks a person once, and then says "Done.". */
export const askingScene = () =>
  scene(
    { roles: { agent: { tools: ["ask_user"] } } },
    { agent: byTurn(call("ask_user", { question: "Which colour?" }), say("Done.")) },
  );

/** A team whose model says "Done." only after `release`. */
export async function heldScene() {
  let release = () => {};
  const reply = new Promise<Reply>((resolve) => {
    release = () => resolve(say("Done."));
  });
  return { ...(await scene({}, { agent: () => reply })), release };
}
