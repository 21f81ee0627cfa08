import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import cli from "../../scripts/reference/cli.mjs";
import events from "../../scripts/reference/events.mjs";
import http from "../../scripts/reference/http.mjs";
import library from "../../scripts/reference/library.mjs";
import statecharts from "../../scripts/reference/statecharts.mjs";
import teamFile from "../../scripts/reference/team-file.mjs";
import { ROOT, read } from "./pages.ts";

const WRITTEN = { "team-file": teamFile, cli, http, events, library, statecharts };

test.each(Object.keys(WRITTEN))("docs/reference/%s.md is current: if not, run `npm run reference`", async (name) => {
  await expect(WRITTEN[name]).toMatchFileSnapshot(join(ROOT, `docs/reference/${name}.md`));
});

test("every key of a team has a description", () => {
  const bare = teamFile.match(/^- `\w+` \([^:\n]*\)$/gm) ?? [];
  expect(bare).toEqual([]);
});

test("the reference has every variable of Artel's that the source reads", () => {
  const sources = ["packages", "services"]
    .flatMap((top) =>
      readdirSync(join(ROOT, top), { recursive: true, encoding: "utf8" }).map((name) => join(top, name)),
    )
    .filter((path) => path.endsWith(".ts") && !/\.(spec|fixture)\./.test(path));
  const variables = sources.flatMap((path) => read(path).match(/(?<=env(?:\.|\("|, "))ARTEL_\w+/g) ?? []);
  expect(variables).toContain("ARTEL_TOKEN");
  expect(variables.filter((name) => !cli.includes(`\`${name}\``))).toEqual([]);
});
