const FENCED = /^\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;
/** Prose between two rules begins with no key. */
const OPENS_WITH_KEY = /^(?:[ \t]*(?:#.*)?\n)*[ \t]*["']?[\w.-]+["']?[ \t]*:(?:\s|$)/;

/** Parts a Markdown file, whose lines end in "\n", from the YAML at its top. */
export function splitFrontMatter(text: string): { readonly frontMatter: string; readonly body: string } {
  const [whole = "", frontMatter = ""] = FENCED.exec(text) ?? [];
  const isYaml = frontMatter.trim() === "" || OPENS_WITH_KEY.test(frontMatter);
  return isYaml ? { frontMatter, body: text.slice(whole.length) } : { frontMatter: "", body: text };
}
