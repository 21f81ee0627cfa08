// A floor: nothing is stored.
import { agentLoop } from "../plain-client.mjs";

export const open =
  ({ baseUrl }) =>
  (_, text) =>
    agentLoop(baseUrl, text, (_name, work) => work());
