// Only compiled, against the built package. Each line that must not compile says so.
import { defineTeam, defineTool, openArtel } from "artel";
import { expectTypeOf } from "vitest";
import { z } from "zod";

const refund = defineTool({
  description: "Refunds.",
  parameters: z.object({ cents: z.number() }),
  run(args, { context }) {
    expectTypeOf(args).toEqualTypeOf<{ cents: number }>();
    expectTypeOf(context).toEqualTypeOf<Readonly<Record<string, string>>>();
  },
});
const roles = { clerk: { input: z.object({ order: z.number() }), output: z.object({ isPaid: z.boolean() }) } };

const led = defineTeam({ name: "led", model: "openai/m", lead: "clerk", roles, tools: { refund } });
const listed = defineTeam({
  name: "listed",
  model: "openai/m",
  roles,
  plan: [{ id: "pay", role: "clerk", each: [1, 2], input: { order: { $item: "" } } }],
});
defineTeam({
  name: "wrong",
  roles,
  // @ts-expect-error: the order is a number.
  plan: [{ id: "pay", role: "clerk", input: { order: "17" } }],
});

const artel = await openArtel({ server: "http://127.0.0.1:8080", teams: [led, listed] });
const { id } = await artel.start({ team: "led", request: "Pay." });
expectTypeOf((await artel.wait(id)).output).toEqualTypeOf<{ isPaid: boolean } | undefined>();
expectTypeOf((await artel.show((await artel.fork(id, { at: 1 })).id)).output?.isPaid).toEqualTypeOf<
  boolean | undefined
>();
expectTypeOf((await artel.run({ team: "listed", request: "Pay." })).output).toEqualTypeOf<
  { isPaid: boolean }[] | undefined
>();
for await (const event of artel.events(id)) {
  if (event.type === "run.completed") expectTypeOf(event.data.output).toEqualTypeOf<{ isPaid: boolean }>();
  if (event.type === "call.claimed") expectTypeOf(event.data.worker).toEqualTypeOf<string>();
}
// @ts-expect-error: a context holds only text.
await artel.start({ team: "led", request: "Pay.", context: { order: 17 } });
// @ts-expect-error: there is no such status.
artel.list({ status: "done" });

const parent = defineTeam({
  name: "parent",
  tools: { refund },
  plan: [
    { id: "refund", tool: "refund", args: { cents: 1 }, compensate: "refund" },
    { id: "parcel", wait: { for: "parcel", timeout: "3d" } },
    { id: "first", team: led, input: { order: { $from: "parcel", path: "/order" } } },
    { id: "free", team: listed, input: "anything" },
    { id: "all", team: led, each: [1, 2], input: { order: { $item: "" } } },
  ],
});
const resting = defineTeam({ name: "resting", plan: [{ id: "nap", wait: "1h" }] });
const family = await openArtel({ teams: [parent, resting] });
expectTypeOf((await family.run({ team: "parent", request: "Pay." })).output).toEqualTypeOf<
  { isPaid: boolean }[] | undefined
>();
expectTypeOf((await family.run({ team: "resting", request: "Rest." })).output).toEqualTypeOf<null | undefined>();
const planned = defineTeam({ name: "planned", roles, plan: [{ id: "pay", role: "clerk" }] });
// @ts-expect-error: the lead's order is a number.
defineTeam({ name: "wrong", plan: [{ id: "pay", team: led, input: { order: "17" } }] });
// @ts-expect-error: so is that of the first step's role.
defineTeam({ name: "wrong", plan: [{ id: "pay", team: planned, input: { order: "17" } }] });
// @ts-expect-error: a path is for team files.
defineTeam({ name: "wrong", plan: [{ id: "pay", team: "./led.yaml" }] });
// @ts-expect-error: the data needs a name.
defineTeam({ name: "wrong", plan: [{ id: "nap", wait: { timeout: "3d" } }] });
