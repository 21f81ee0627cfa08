import { createHash } from "node:crypto";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { CAPS } from "../../../schemas/caps.ts";
import type { ToolInvocation, ToolOutcome } from "../../core/index.ts";
import { excerpt, quote } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { Refusal } from "../refusal.ts";
import { readIfThere, writeAtomically } from "./disk.ts";
import { decode, decodeExactly, isBinary } from "./encoding.ts";
import type { FileCall } from "./file-call.ts";
import { inFormOf, inTurn } from "./writing.ts";

/** The cost of a diff grows with the square of this. Past it, the whole file is shown as replaced. */
const MAX_CHANGED_LINES = 2000;
const PROBLEM_CHARS = 4000;

function wholeFileDiff(from: string, to: string, before: string, after: string): string {
  const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const old = linesOf(before);
  const fresh = linesOf(after);
  const marked = (mark: string, lines: string[]): string =>
    lines.map((line) => mark + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`)).join("");
  const range = ({ length }: string[]): string => `${Math.min(1, length)},${length}`;
  return `--- ${from}\n+++ ${to}\n@@ -${range(old)} +${range(fresh)} @@\n${marked("-", old)}${marked("+", fresh)}`;
}

function unifiedDiff(name: string, before: string | undefined, after: string): string {
  const from = before === undefined ? "/dev/null" : `a/${name}`;
  const to = `b/${name}`;
  const options = { context: 3, maxEditLength: MAX_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY };
  return (
    createTwoFilesPatch(from, to, before ?? "", after, undefined, undefined, options) ??
    wholeFileDiff(from, to, before ?? "", after)
  );
}

export async function proposeFix(call: FileCall, { args, approvedChange, task }: ToolInvocation): Promise<ToolOutcome> {
  const { path, problem, content } = args as ArgsOf<"propose_fix">;
  const file = await call.fileAccess.locate(path, "mend");
  const name = call.fileAccess.nameOf(file);
  const applied: ToolOutcome = { status: "ok", output: `The person approved the fix, and ${name} now has it.` };
  return inTurn(file, async () => {
    const bytes = await readIfThere(file, path);
    if (bytes && (isBinary(bytes) || decodeExactly(bytes) === undefined))
      throw new Refusal(`${quote(path)} is binary, or text that is not UTF-8, so no change to it can be shown.`);
    const before = bytes?.toString();
    const after = inFormOf(bytes, content);
    if (bytes?.equals(after))
      return approvedChange ? applied : { status: "ok", output: `${name} already has that content.` };
    // An approval is for one diff: this file, as it was when the person saw it.
    const token = createHash("sha256")
      .update(JSON.stringify([name, before]))
      .digest("hex");
    if (approvedChange?.token === token) {
      await writeAtomically(call, file, after, path);
      return applied;
    }
    const opening = approvedChange ? "The file has changed since you were last asked. " : "";
    // On one line, so that the agent's words cannot pass for a part of the diff.
    const reason = excerpt(problem, PROBLEM_CHARS);
    const text = `${opening}"${task}" proposes a change to ${name}. The problem: ${reason}\n\n${unifiedDiff(name, bytes && decode(bytes), decode(after))}`;
    if (text.length > CAPS.storedResultChars)
      throw new Refusal("The change is too large for a person to review. Make it smaller.");
    return { status: "held", topic: "change", text, token };
  });
}
