import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import picomatch from "picomatch";
import { asTyped } from "../../core/toolset/typed-name.ts";
import { withinTime } from "../../runtime/within-time.ts";
import { Refusal } from "../refusal.ts";
import type { FileAccess } from "./file-access.ts";

const MAX_GLOB_CHARS = 2000;
/** Other work gets a turn after so many. */
export const NAMES_AT_ONCE = 500;

export interface Glob {
  /** Those that match, of paths in the workspace. */
  readonly select: (names: readonly string[]) => Promise<string[]>;
  /** A glob on file names that all matches fit, if there is a simple one. */
  readonly ending: string | undefined;
}

/**
 * A glob as models write one. With no slash it matches at any depth, and otherwise from `top` or from the workspace.
 * Commas part several, and `!` leaves out.
 */
export function compileGlob(written: string | undefined, fileAccess: FileAccess, top: string): Glob {
  if ((written?.length ?? 0) > MAX_GLOB_CHARS)
    throw new Refusal(`A glob can have at most ${MAX_GLOB_CHARS} characters.`);
  const globs = asTyped(written ?? "")
    .replace(/\{([^{},.]*)\}/g, "$1")
    .split(/,(?![^{]*\})/)
    .map((glob) => glob.trim())
    .filter(Boolean);
  const from = asTyped(fileAccess.nameOf(top));
  const compile = (glob: string): ((name: string) => boolean) => {
    const bare = glob.replace(`${asTyped(fileAccess.root)}/`, "/").replace(/^\.?\/|\/$/g, "") || "**";
    const isMatch = picomatch(glob.endsWith("/") || !/[*?]/.test(bare) ? [bare, `${bare}/**`] : bare, { dot: true });
    const isAnchored = /^\.?\//.test(glob);
    return (name) =>
      (!isAnchored && isMatch(posix.basename(name))) ||
      isMatch(name) ||
      (from !== "." && isMatch(name.slice(from.length + 1)));
  };
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const any = wanted.map(compile);
  const none = globs.flatMap((glob) => (glob[0] === "!" ? compile(glob.slice(1)) : []));
  const matches = (name: string): boolean => {
    const typed = asTyped(name);
    const fits = (isMatch: (name: string) => boolean): boolean => isMatch(typed);
    return (any.length === 0 || any.some(fits)) && !none.some(fits);
  };
  return {
    async select(names) {
      if (globs.length === 0) return [...names];
      const selected: string[] = [];
      for (let from = 0; from < names.length; from += NAMES_AT_ONCE) {
        const found = withinTime(0, () => names.slice(from, from + NAMES_AT_ONCE).filter(matches));
        await setImmediate();
        if (!found) throw new Refusal("The glob takes too long to match. Give one with fewer stars and groups.");
        selected.push(...found.result);
      }
      return selected;
    },
    ending: wanted.length === 1 ? /\*\.(\w+|\{\w+(,\w+)+\})$/.exec(wanted[0] ?? "")?.[0] : undefined,
  };
}
