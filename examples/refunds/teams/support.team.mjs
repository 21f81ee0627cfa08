// A clerk who chats with a customer about one order.
import { defineTeam } from "artel";
import { scriptedClerk } from "../scripted.mjs";
import { findOrder, goodwillRefund } from "../tools.mjs";

const CARD_NUMBER = /\d(?:[ -]?\d){12,18}/g;

export default defineTeam({
  name: "support",
  model: scriptedClerk,
  lead: "clerk",
  tenant: { by: "tenant", runs: 20, tokens: 5_000_000, per: "1d" },
  // Without this, what is learnt in one order's chat would stay with that order.
  memory: { by: ["tenant", "customer"] },
  redact: (text) => text.replace(CARD_NUMBER, "[card]"),
  tools: { find_order: findOrder, refund: goodwillRefund },
  roles: {
    clerk: {
      instructions: "Help the customer with their order. Refund one that arrived broken. Remember their name.",
      tools: ["find_order", "refund", "remember", "recall"],
    },
  },
});
