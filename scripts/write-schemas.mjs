// Writes the published JSON Schemas to schemas/json. A test fails when they are out of date.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { publishedSchemas } from "../dist/schemas/published.js";
import { describePublished } from "./reference/published.mjs";

rmSync("schemas/json", { recursive: true, force: true });
for (const [name, text] of publishedSchemas(describePublished)) {
  const path = `schemas/json/${name}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
