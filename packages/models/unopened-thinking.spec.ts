import { expect, test } from "vitest";
import { unwrap } from "../core/kinds/agent/reply-text.ts";
import { delta, service, sse } from "./service.fixture.ts";

type Piece = string | object;

/** Each call gets the next reply. A piece is sent only once the one before it has been heard. */
async function model(name: string, ...replies: Piece[][]) {
  const { call, progress } = await service(async (response) => {
    response.writeHead(200).flushHeaders();
    for (const piece of replies.shift() ?? []) {
      const heard = progress.at(-1)?.chars ?? 0;
      response.write(sse(typeof piece === "string" ? delta({ content: piece }) : piece));
      if (typeof piece === "string")
        await expect.poll(() => progress.at(-1)?.chars, { interval: 1 }).toBeGreaterThan(heard);
    }
    response.end(sse("[DONE]"));
  });
  return async () => {
    progress.length = 0;
    const { text } = await call("openai", { model: name });
    return { shown: progress.flatMap((each) => each.text || []), text: unwrap(text) };
  };
}

const END = delta({}, "stop");

test("an ordinary reply streams from its first word", async () => {
  const ask = await model("small", ["On ", "Monday.", END]);
  expect(await ask()).toEqual({ shown: ["On ", "Monday."], text: "On Monday." });
});

test("a model that is known by its name shows only what follows the closing tag", async () => {
  const ask = await model(
    "DeepSeek-R1-Distill",
    ["Hmm.", "</th", "ink>On ", "Monday.", END],
    ["Hmm", delta({}, "length")],
  );
  expect(await ask()).toEqual({ shown: ["On ", "Monday."], text: "On Monday." });
  expect(await ask()).toEqual({ shown: [], text: "" });
});

test("any other is known by how it begins, and then by its last reply", async () => {
  const ask = await model(
    "small",
    ["Okay, ", "the user wants a SECRET.", "</think>\n", "No.", END],
    ["Hmm.", "</think>", "No.", END],
    ["Yes.", END],
    ["The user ", "table.", END],
  );
  expect(await ask()).toEqual({ shown: ["Okay, ", "</think>\n\n", "No."], text: "No." });
  expect(await ask()).toEqual({ shown: ["No."], text: "No." });
  expect((await ask()).text).toBe("Yes.");
  expect((await ask()).shown).toEqual(["The user ", "table."]);
});

test("nothing is held back where the server parts the reasoning from the reply", async () => {
  const ask = await model("qwq", [delta({ reasoning_content: "Hmm." }), "On ", "Monday.", END]);
  expect(await ask()).toEqual({ shown: ["On ", "Monday."], text: "On Monday." });
});

test("reasoning before a call is no part of the text", () => {
  expect(unwrap("Hmm.</think>\n\n")).toBe("");
});

test("a name alone does not make reasoning of a reply that was cut off", async () => {
  const CUT = delta({}, "length");
  const ask = await model("qwen3.5", ["Once upon", CUT], ["The user wants", CUT], ["a time", CUT]);
  expect([(await ask()).text, (await ask()).text, (await ask()).text]).toEqual(["Once upon", "", "a time"]);
});
