const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** A test that passed or was skipped, whatever words its name holds. */
const PASSED = anyOf(
  /^\s*(?:ok\b|PASS|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|[✓✔√○]|\[ +(?:OK|RUN|PASSED) +\]|# Subtest:|\(pass\))/,
  /\s(?:PASSED|SKIPPED|XFAIL)\b|\.\.\. ?(?:ok|ignored|skipped)\b/,
);

/** How test runners and compilers mark a failure. */
const VERDICT = anyOf(
  /^\s*(?:not ok\b|[✗✘✖✕×●❌]|\(fail\)|\d+\) \S|E {3}|Failures?:|failures:|Failed \S|Traceback \(|panic:|fatal:|npm (?:ERR!|error))/,
  /^_{3,} \S.* _{3}|^={3,} ERRORS|^ERROR: \S+ \(|^\s*\[ERROR\] +\S+[.:](?:java|kt|scala|\d)|^make.{0,8}: \*{3}/,
  /\bFAIL(?:ED|URES?)?\b|\*{3}Failed|\b[1-9]\d* (?:failing|failed)\b|\bpanicked at\b|\bAssertion(?:Failed)?Error\b/,
  /(?:^|[\d)]:? (?:- )?)(?:fatal )?error(?:\[\w+\]| [A-Z]+\d+)?:|^\s*\d+:\d+ +error |Segmentation fault|\bSIG(?:SEGV|ABRT)\b/,
);

/** Words that a failure has, but so has the logging of a test that passes. */
const HINT = /error\b|exception\b|\b(?:errors|fail(?:s|ed|ures?)?|fatal|assert(?:ion)?|timed out|mismatch)\b/i;
const NONE = /\b(?:0|no) (?:errors?|fail\w*)|\b(?:errors?|fail\w*)[:= ] ?0\b/gi;

export const reportsPass = (line: string): boolean => PASSED.test(line);

/** How surely a line of a command's output reports a failure: 2 for a tool's own verdict, 1 for a hint, or 0. */
export function failureWeight(line: string): number {
  const weight = VERDICT.test(line) ? 2 : HINT.test(line) && HINT.test(line.replace(NONE, "")) ? 1 : 0;
  return weight > 0 && reportsPass(line) ? 0 : weight;
}

export const reportsFailure = (line: string): boolean => failureWeight(line) > 0;
