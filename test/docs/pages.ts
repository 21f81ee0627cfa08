import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

/** These are read, and not run: what a command prints, and diagrams. */
const SHOWN = ["", "text", "mermaid"];

export const read = (page: string) => readFileSync(join(ROOT, page), "utf8");

const fencedIn = (page: string) =>
  [...read(page).matchAll(/^```(\w*)\n([\s\S]*?)^```/gm)].map(([, language = "", code = ""]) => ({ language, code }));

export const blocks = (page: string, language: string) =>
  fencedIn(page).flatMap((block) => (block.language === language ? block.code : []));

/** Hands out the examples of some pages, and knows which no test has taken. */
export function examplesOf(...pages: string[]) {
  const all = pages.flatMap((page) => fencedIn(page).map((block) => ({ page, ...block })));
  const left = new Set(all.filter(({ language }) => !SHOWN.includes(language)));
  return {
    /** The one example of the page that has this text. */
    take(page: string, text: string) {
      const found = all.filter(
        (each) => each.page === page && !SHOWN.includes(each.language) && each.code.includes(text),
      );
      const [example] = found;
      if (!example || found.length > 1) throw new Error(`${page} has ${found.length} examples with "${text}".`);
      left.delete(example);
      return example.code;
    },
    untaken: () => [...left].map(({ page, code }) => `${page}: ${code}`),
  };
}
