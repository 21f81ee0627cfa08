import { readdir, readFile, realpath } from "node:fs/promises";
import { join } from "node:path";
import { isGitSettings } from "../../core/toolset/secret-files.ts";
import type { ReadGit } from "./git-folders.ts";
import { Remembered } from "./remembered.ts";

/** What git needs to read a repository. Any other setting may hold a token, from an alias to a key's own name. */
const HARMLESS = [
  /^core\.(?!sshcommand|askpass|gitproxy)/,
  /^(extensions|index|feature|pack|gc|lfs(?=\.repositoryformatversion)|status|diff|merge|filter|log|blame|grep|color|i18n)\./,
  /^(include|includeif\..*)\.path$/,
  /^user\.(name|email)$/,
  /^remote\..*\.(url|fetch|promisor|partialclonefilter|gh-resolved)$/,
  /^branch\..*\.(remote|merge|rebase|vscode-merge-base)$/,
  /^(pull\.(rebase|ff)|push\.(default|autosetupremote)|fetch\.prune)$/,
  /^submodule\.(.*\.)?(url|active|ignore)$/,
];

const withoutLogin = (text: string): string =>
  text.replace(/:\/\/\S*@/g, "://").replace(/(:\/\/[^\s?#]*)[?#]\S*/g, "$1");

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** Git lists a setting as its key, and a line break before its value if it has one. */
function written(setting: string): string {
  const [, section, subsection, name, value] = /^([^.]*)\.(?:([^\n]*)\.)?([^.\n]*)(?:\n(.*))?$/s.exec(setting) ?? [];
  const heading = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
  return `[${heading}]\n\t${name}${value === undefined ? "" : ` = ${quoted(value)}`}\n`;
}

/** Undefined if the file has nothing to hide. */
async function harmlessPartOf(git: ReadGit, file: string): Promise<string | undefined> {
  const all = await git(["config", "--file", file, "--no-includes", "--list", "-z"], "/");
  const kept = all
    .filter((setting) => HARMLESS.some((key) => key.test(setting.split("\n")[0] ?? "")))
    .map(withoutLogin);
  // An old address is often kept in a comment.
  const isPlain = !/[#;]/.test(await readFile(file, "utf8"));
  return isPlain && kept.join("\0") === all.join("\0") ? undefined : kept.map(written).join("");
}

const harmlessParts = new Remembered<string | undefined>();

export interface Settings {
  /** A real path. */
  readonly file: string;
  /** What a command may see in its place. */
  readonly harmless: string;
}

/** The files of settings that may hold credentials, in a git folder and in those of its submodules and worktrees. */
export async function settingsIn(git: ReadGit, folder: string): Promise<Settings[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  // A submodule's name may have slashes, and so lead through plain folders.
  const isGitFolder = entries.some(({ name }) => name === "HEAD");
  const found = entries.map(async (entry): Promise<Settings[]> => {
    const path = join(folder, entry.name);
    if (entry.isDirectory())
      return !isGitFolder || ["modules", "worktrees"].includes(entry.name) ? settingsIn(git, path) : [];
    if (!isGitSettings(entry.name) || !(entry.isFile() || entry.isSymbolicLink())) return [];
    const file = await realpath(path).catch(() => undefined);
    const isNoSettingsFile = file === undefined || (entry.isSymbolicLink() && (await readdir(file).catch(() => false)));
    if (isNoSettingsFile) return [];
    const harmless = await harmlessParts
      .of(file, () => harmlessPartOf(git, file).catch(() => ""))
      .catch(() => undefined);
    return harmless === undefined ? [] : [{ file, harmless }];
  });
  return (await Promise.all(found)).flat();
}
