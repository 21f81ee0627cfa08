import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { describePublished } from "../scripts/reference/published.mjs";
import { publishedSchemas } from "./published.ts";

const folder = new URL("json/", import.meta.url);

test("the published schemas are current: if not, run `npm run schemas`", () => {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".json"));
  expect(new Map(files.map((name) => [name, readFileSync(new URL(name, folder), "utf8")]))).toEqual(
    publishedSchemas(describePublished),
  );
});
