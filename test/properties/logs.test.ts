import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect } from "vitest";
import { summarize } from "../../packages/core/index.ts";
import { replayFile } from "../../services/cli/log-file.ts";
import { acceptedOrExplained, holds, mutated, oddValues, soup, ways, withPart } from "./holds.ts";

const folder = mkdtempSync(join(tmpdir(), "artel-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

const LOGS = ["content", "feature", "notes"].map((name) =>
  readFileSync(`test/fixtures/v1/${name}.jsonl`, "utf8").trim(),
);
const noise = soup(["\n", "\r", "{", "}", "[", "]", '"', ",", ":", "1", "\0", "null"]);
const reshaped = fc.tuple(fc.constantFrom(...LOGS), fc.nat(), ways, oddValues).map(([log, place, way, put]) => {
  const lines = log.split("\n");
  const at = place % lines.length;
  const event = JSON.parse(lines[at] ?? "");
  const changed =
    way.length === 1 ? withPart(event, way, put) : { ...event, data: withPart(event.data, way.slice(1), put) };
  return lines.with(at, JSON.stringify(changed)).join("\n");
});

holds("any log gives a summary, or a message", fc.oneof(mutated(LOGS, noise), reshaped), (text) => {
  const file = join(folder, "run.jsonl");
  writeFileSync(file, text);
  return acceptedOrExplained(
    replayFile(file, undefined).then(({ state }) => expect(JSON.stringify(summarize(state))).toContain("status")),
  );
});
