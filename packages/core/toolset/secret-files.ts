/** The word comes last, or before a format. `.env.example.com` and `.env.dist.local` are real ones. */
const TEMPLATE = /[._-](?:examples?|sample|template|tmpl|tpl|dist|schema)(?:\.(?:json|ya?ml|toml|md|txt|[jt]s))?$/i;

export const isEnvTemplate = (name: string): boolean => /^\.env/i.test(name) && TEMPLATE.test(name);

/** Whether a file or folder of this name may hold secrets. A template, such as `.env.example`, is there to be read. */
export const isEnvFile = (name: string): boolean => /^\.env/i.test(name) && !TEMPLATE.test(name);

/** As git's pathspecs, they match all of `CREDENTIALS`. */
export const CREDENTIAL_GLOBS = ["*.env", "*.npmrc", "*.pypirc", "*.netrc"];
const CREDENTIALS = /(\.env|(^|\/)\.(npmrc|pypirc|netrc))$/i;

/** Any other file at the top of a git folder is its settings, or one that they name, such as a store of passwords. */
const GITS_OWN =
  /^([A-Z_]+|index|sharedindex\..*|packed-refs.*|shallow|description|commondir|gitdir|locked|gc\..*|.*\.lock)$/;

export const isGitSettings = (name: string): boolean => /^config$/i.test(name) || !GITS_OWN.test(name);

function isAmongGitSettings(path: string): boolean {
  const [, inner] = /(?:^|\/)\.git\/(.+)/i.exec(path) ?? [];
  if (inner === undefined) return false;
  return inner.includes("/") ? /^(modules|worktrees)\/.*\/config[^/]*$/i.test(inner) : isGitSettings(inner);
}

/**
 * When what lies at a path is out of agents' sight: `always`, or only if it is a file that is `untracked` by git.
 * Undefined if never. The path is relative, with `/`.
 */
export function secrecyOf(path: string): "always" | "untracked" | undefined {
  // Every name in a large workspace comes by here.
  if (!/\.(env|npmrc|pypirc|netrc|git\/)/i.test(path)) return undefined;
  if (path.split("/").some(isEnvFile)) return "always";
  return CREDENTIALS.test(path) || isAmongGitSettings(path) ? "untracked" : undefined;
}
