// A whole return: a check for fraud, a label, two weeks for the parcel, and the refund.
import { defineTeam } from "artel";
import { z } from "zod";
import { fraud } from "../fraud.mjs";
import { scriptedTriage } from "../scripted.mjs";
import { cancelLabel, checkAmount, checkParcel, findOrder, makeLabel, refund, remind } from "../tools.mjs";

// Shorter days let you watch a return run out.
const { DAY_SECONDS } = process.env;
const days = (count) => (DAY_SECONDS ? `${count * Number(DAY_SECONDS)}s` : `${count}d`);

export default defineTeam({
  name: "refunds",
  // ARTEL_MODEL on the gateway puts a real model in its place.
  model: scriptedTriage,
  tools: {
    find_order: findOrder,
    make_label: makeLabel,
    cancel_label: cancelLabel,
    remind,
    check_parcel: checkParcel,
    check_amount: checkAmount,
    refund,
  },
  roles: {
    triage: {
      instructions: "Refund the order's whole price if it arrived broken, and 0 cents if the customer broke it.",
      output: z.object({ cents: z.int().min(0), reason: z.string() }),
    },
  },
  plan: [
    { id: "order", tool: "find_order" },
    { id: "fraud", team: fraud, task: "Check this return for fraud.", input: { $from: "order" } },
    // Any later failure cancels the label, and so does cancelling the run.
    { id: "label", tool: "make_label", compensate: "cancel_label", needs: ["fraud"] },

    // Both waits get the one parcel, whenever it is sent. A wait that runs out has the result null.
    { id: "soon", wait: { for: "parcel", timeout: days(3) }, needs: ["label"] },
    { id: "remind", tool: "remind", when: { $from: "soon", equals: null } },
    { id: "parcel", wait: { for: "parcel", timeout: days(11) }, needs: ["remind"] },
    { id: "inspect", tool: "check_parcel", args: { parcel: { $from: "parcel" } } },

    // A model proposes an amount, code checks it, and a step with no model pays it.
    { id: "decide", role: "triage", task: "Decide how much to refund.", needs: ["order", "inspect"] },
    {
      id: "check",
      tool: "check_amount",
      args: { cents: { $from: "decide", path: "/cents" }, price: { $from: "order", path: "/cents" } },
      // A failure sends `decide` back.
      reviews: ["decide"],
    },
    {
      id: "pay",
      tool: "refund",
      args: { cents: { $from: "check", path: "/cents" } },
      when: { $from: "check", path: "/isDue" },
    },
  ],
});
