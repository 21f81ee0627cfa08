// A floor: nothing is stored.
import { agentLoop } from "../plain-client.mjs";

export const open =
  ({ model }) =>
  (_, text) =>
    agentLoop(model, text, (_name, work) => work());
