import { reportsPass } from "../../core/prompts/failure-lines.ts";
import { plainText } from "./plain-text.ts";

const FEW = 5;

/** A test runner, at the start of a command. */
const RUNS_TESTS =
  /(?:^|[;&\n])\s*(?:\w+=\S* +)*(?:(?:npx|bunx|pnpm|yarn|(?:uv|poetry) run|bundle exec|timeout \S+|python[\d.]* -m) +)*(?:(?:npm|pnpm|yarn|bun|deno|cargo|go|make|dotnet|mix|node)\b[^;&\n]*[ -]test\b|(?:\S*\/)?(?:pytest|unittest|vitest|jest|mocha|rspec|tox)\b)/;
/** What TAP says of a test, under its verdict. */
const TAP_DETAIL = /^\s+(?:---|\.\.\.|duration_ms: [\d.]+|type: '\w+')$/;
/** Go's verdict on a package is its only summary. */
const OF_PACKAGE = /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))/;

/**
 * A test run's output without the tests that passed. All else stays, such as what a test printed. So does whatever
 * goes through a pipe, since the agent has then chosen what to see.
 */
export function withoutPassedTests(command: string, output: string): string {
  if (!RUNS_TESTS.test(command) || /(?<!\|)\|(?!\|)/.test(command)) return output;
  const kept: string[] = [];
  let dropped = 0;
  let isUnderPass = false;
  for (const line of plainText(output).split("\n")) {
    isUnderPass = (reportsPass(line) && !OF_PACKAGE.test(line)) || (isUnderPass && TAP_DETAIL.test(line));
    if (isUnderPass) dropped += 1;
    else kept.push(line);
  }
  return dropped > FEW
    ? `[${dropped} lines of tests that passed or were skipped are left out.]\n${kept.join("\n")}`
    : output;
}
