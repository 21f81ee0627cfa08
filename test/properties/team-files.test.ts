import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect } from "vitest";
import { parse } from "yaml";
import { loadTeam } from "../../packages/teams/index.ts";
import { Team } from "../../schemas/team.ts";
import { acceptedOrExplained, holds, mutated, oddValues, soup, ways, withPart } from "./holds.ts";

const folder = mkdtempSync(join(tmpdir(), "artel-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

const EXAMPLES = ["content", "feature", "minimal"].map((name) => readFileSync(`examples/${name}/artel.yaml`, "utf8"));
const noise = soup([
  "\n",
  "  ",
  "\t",
  "- ",
  ": ",
  "[",
  "]",
  "{",
  "}",
  "&a ",
  "*a",
  "<<: ",
  "!!",
  "? ",
  "|",
  '"',
  "'",
  "#",
  "---\n",
  "a",
  "$from",
]);
const reshaped = fc
  .tuple(fc.constantFrom(...EXAMPLES), ways, oddValues)
  .map(([text, way, put]) => JSON.stringify(withPart(parse(text), way, put)));

holds(
  "any team file gives a team that the log can hold, or a message",
  fc.oneof(mutated(EXAMPLES, noise), reshaped),
  (text) => {
    const file = join(folder, "artel.yaml");
    writeFileSync(file, text);
    return acceptedOrExplained(
      loadTeam(file, { model: "openai/m" }).then((team) => expect(Team.safeParse(team).error).toBeUndefined()),
    );
  },
);
