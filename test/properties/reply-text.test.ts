import fc from "fast-check";
import { expect } from "vitest";
import { unwrap } from "../../packages/core/kinds/agent/reply-text.ts";
import { story } from "../../packages/core/story.fixture.ts";
import { commitSubject, SUBJECT_CHARS } from "../../packages/core/task/commit-subject.ts";
import { holds, soup } from "./holds.ts";

const TOKENS = [
  ...[
    "<think>",
    "</think>",
    "```",
    "```json",
    "`",
    "~~~",
    "\n",
    "\r\n",
    " ",
    "\t",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    '"',
    ",",
  ],
  ...[
    '{"name":"finish","arguments":',
    '{"a":',
    "<tool_call>",
    "<function=",
    "finish",
    "# ",
    "- ",
    "1",
    ".",
    "Fixed the sum",
    "|",
  ],
];
const texts = soup(TOKENS);
const schema = { type: "array", uniqueItems: true, items: { anyOf: [{ $ref: "#" }, { pattern: "^(\\w+ ?)+$" }] } };

holds(
  "any reply, as text or as a call's arguments, is taken or sent back",
  fc.tuple(texts, fc.nat(3)),
  ([text, form]) => {
    const run = story({ lead: "a", roles: { a: form % 2 === 0 ? {} : { output: schema } } });
    if (form < 2) run.says("a", text);
    else run.calls("a", ["finish", text]);
    expect(run.summary().status === "completed" || run.news("a").length > 0).toBe(true);
    expect(() => JSON.stringify(run.log)).not.toThrow();
    expect(commitSubject(text)?.length ?? 0).toBeLessThanOrEqual(SUBJECT_CHARS + 2);
  },
);

holds("thinking and a fence come off, and nothing else does", fc.tuple(texts, fc.json()), ([thought, json]) => {
  fc.pre(!thought.includes("</think>") && !/think>/.test(json));
  expect(unwrap(`<think>${thought}</think>\n\`\`\`json\n${json}\n\`\`\``)).toBe(json);
  expect(unwrap(` ${json}\n`)).toBe(` ${json}\n`);
});
