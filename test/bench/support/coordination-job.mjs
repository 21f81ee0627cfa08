// Scripted jobs for five roles. Every stage makes a few tool calls, and then writes an output of a set size.
import { getEncoding } from "js-tiktoken";
import { writer } from "./prose.mjs";

const encoding = getEncoding("o200k_base");
const write = writer({ realWords: true });
const counted = new Map();

export function tokensIn(text) {
  if (!counted.has(text)) counted.set(text, encoding.encode(text).length);
  return counted.get(text);
}

const textOf = (tokens) => encoding.decode(encoding.encode(write(tokens)).slice(0, tokens));

function job({ stages, instructionTokens, lookups, sourceTokens }) {
  return {
    request: textOf(100),
    lookups,
    source: textOf(sourceTokens),
    stages: stages.map(([role, needs, tokens]) => ({
      role,
      needs,
      instructions: textOf(instructionTokens),
      output: textOf(tokens),
    })),
  };
}

export const JOBS = {
  "a report on 10,000 tokens of findings": job({
    instructionTokens: 300,
    lookups: 3,
    sourceTokens: 1000,
    stages: [
      ["researcher", [], 10_000],
      ["analyst", ["researcher"], 800],
      ["designer", ["researcher"], 800],
      ["writer", ["analyst", "designer"], 1500],
      ["editor", ["writer"], 1500],
    ],
  }),
  "five small steps in a row": job({
    instructionTokens: 20,
    lookups: 1,
    sourceTokens: 30,
    stages: [
      ["reader", [], 20],
      ["sorter", ["reader"], 20],
      ["counter", ["sorter"], 20],
      ["labeller", ["counter"], 20],
      ["sender", ["labeller"], 20],
    ],
  }),
};

/** The stages in the rounds in which they can run. */
export function wavesOf({ stages }) {
  const depthOf = ({ needs }) =>
    Math.max(-1, ...needs.map((role) => depthOf(stages.find((stage) => stage.role === role)))) + 1;
  const depths = stages.map(depthOf);
  return [...new Set(depths)].map((depth) => stages.filter((_, index) => depths[index] === depth));
}
