// Which files of a workspace a command runs, as far as its words show. Paths are compared whatever their case.
import { posix } from "node:path";

const CODE = /\.(sh|bash|zsh|py[cwz]?|pth|[cm]?[jt]s|rb|pl|pm|php|lua|r|awk|ps1|jar|class|java|go|mk|node|so|dylib)$/i;
/** What package managers and build tools obey without being told to. */
const MANIFEST =
  /^((gnu)?makefile|justfile|rakefile|gemfile|package(-lock)?\.json|npm-shrinkwrap\.json|binding\.gyp|(deno|tsconfig)\.jsonc?|requirements.*\.txt|(pyproject|cargo|uv|bunfig)\.toml|setup\.cfg|pyvenv\.cfg|(tox|pytest)\.ini|go\.(mod|work)|pom\.xml|.*\.gradle(\.kts)?|\.env|\.(npm|yarn)rc(\.yml)?)$/i;
const MODULES = /(^|\/)(node_modules|__pycache__|site-packages|\.venv|\.cargo)\//i;

const SHELL = /^(ba|da|z|k)?sh$/;
/** Each of these runs its first operand. */
const RUNNER =
  /^((ba|da|z|k)?sh|source|\.|env|exec|timeout|python[\d.]*|uv|node|tsx|npx|deno|bun|ruby|perl|php|lua|Rscript)$/;
/** A flag, a variable, a duration or `run`, which come before that operand. */
const LEAD_IN = /^(-.*|\w+=.*|\d+[smh]?|run|then|do|else|if)$/;

/** The simple commands of a shell's text. Quotes are dropped, and nothing is expanded. */
const commandsIn = (text: string): string[][] =>
  text.split(/[;&|()`\n]/).map((part) => part.replace(/[<>]+\s*\S+|["']/g, "").match(/\S+/g) ?? []);

function wordsRunBy(argv: readonly string[]): string[] {
  const at = argv.findIndex((word) => !LEAD_IN.test(word));
  const [program, ...rest] = at < 0 ? [] : argv.slice(at);
  if (program === undefined) return [];
  const name = posix.basename(program);
  const script = SHELL.test(name) ? rest.findIndex((word) => /^-\w*c$/.test(word)) : -1;
  if (script >= 0) return commandsIn(rest[script + 1] ?? "").flatMap(wordsRunBy);
  const scripts = rest.map((word) => word.replace(/^--?[\w-]+=/, "")).filter((word) => CODE.test(word));
  return [program, ...scripts, ...(RUNNER.test(name) ? wordsRunBy(rest) : [])];
}

/** The paths that the command would run, if the workspace had them. The files that it only reads are not among them. */
export const programsOf = (argv: readonly string[]): string[] =>
  wordsRunBy(argv)
    .map((word) => posix.normalize(word.replace(/^\$\{?PWD\}?\//, "")))
    .filter((path) => !posix.isAbsolute(path));

export const isLoadable = (path: string): boolean => CODE.test(path) || MANIFEST.test(posix.basename(path));

/** Whether a program that lies in `folder` could load this file unasked, as Python does a `json.py` beside a script. */
export function isLoadedFrom(folder: string, path: string): boolean {
  const module = path.replace(/\/(__init__|__main__)\.[^/]+$/i, ".py");
  const isBeside = posix.dirname(module).toLowerCase() === folder.toLowerCase();
  return MODULES.test(path) || (isBeside && isLoadable(module));
}
