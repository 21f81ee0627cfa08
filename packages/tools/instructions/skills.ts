import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { CAPS } from "../../../schemas/caps.ts";
import type { IncludedFile } from "../../../schemas/types.ts";
import { splitFrontMatter } from "../../core/team/front-matter.ts";
import { excerpt } from "../../core/text.ts";
import { isBulk } from "../files/file-access.ts";
import type { Found, Repository } from "./repository.ts";

const HOMES = [".agents/skills", ".claude/skills"];
const SKILL_FILE = "SKILL.md";
/** Skills may be sorted into groups. */
const MAX_DEPTH = 3;
/** The limits of the Agent Skills format. */
const NAME_CHARS = 64;
const DESCRIPTION_CHARS = 1024;
/** A plain value with a colon in it is no YAML, but is common, and other agents take it. */
const PLAIN_WITH_COLON = /^([\w-]+):[ \t]+(?=[^\s"'|>])(.*:(?:[ \t].*)?)$/gm;

async function filesUnder(repository: Repository, folder: string, depth: number): Promise<string[]> {
  const names = await readdir(repository.pathOf(folder)).catch((): string[] => []);
  if (depth > 0 && names.includes(SKILL_FILE)) return [join(folder, SKILL_FILE)];
  const inner = depth < MAX_DEPTH ? names.filter((name) => !isBulk(name)).sort() : [];
  return (await Promise.all(inner.map((name) => filesUnder(repository, join(folder, name), depth + 1)))).flat();
}

async function fieldsOf(frontMatter: string): Promise<(key: string) => string> {
  const { parseDocument } = await import("yaml");
  const parse = (text: string) => parseDocument(text, { schema: "failsafe" });
  const written = parse(frontMatter);
  const document = written.errors.length > 0 ? parse(frontMatter.replace(PLAIN_WITH_COLON, "$1: >-\n  $2")) : written;
  return (key) => {
    const value = document.get(key);
    return typeof value === "string" ? value.trim() : "";
  };
}

/** Undefined if only a person is to call for it. */
async function describe({ path, text }: Found): Promise<IncludedFile | undefined> {
  const { frontMatter, body } = splitFrontMatter(text.replaceAll("\u00a0", " "));
  const field = await fieldsOf(frontMatter);
  if (/^true$/i.test(field("disable-model-invocation"))) return undefined;
  const description = field("description") || (body.trim().split("\n\n")[0] ?? "");
  const skill = excerpt(field("name") || basename(dirname(path)), NAME_CHARS);
  return { path, text: excerpt(description, DESCRIPTION_CHARS), skill };
}

/** The workspace's skills. Many are in both folders, as links or copies, so a name counts once. */
export async function skillsOf(repository: Repository): Promise<IncludedFile[]> {
  const paths = (await Promise.all(HOMES.map((home) => filesUnder(repository, home, 0)))).flat();
  const files = await Promise.all(
    paths.slice(0, HOMES.length * CAPS.skills).map((path) => repository.readIfAllowed(path)),
  );
  const skills: IncludedFile[] = [];
  for (const file of files) {
    const found = file && (await describe(file));
    if (found && !skills.some(({ skill }) => skill === found.skill)) skills.push(found);
  }
  return skills.slice(0, CAPS.skills);
}
