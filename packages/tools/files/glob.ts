import { posix } from "node:path";
import picomatch from "picomatch";
import { withinTime } from "../../runtime/within-time.ts";
import { Refusal } from "../refusal.ts";
import type { Territory } from "./territory.ts";

const MAX_GLOB_CHARS = 2000;
const SAFE_STARS = 3;

const mayBacktrack = (glob: string): boolean => /[(+]/.test(glob) || glob.split(/\*+/).length > SAFE_STARS + 1;

function tooSlow(): never {
  throw new Refusal("The glob takes too long to match. Give one with fewer stars, and no repeated group.");
}

export interface Glob {
  /** `name` is a path in the workspace. */
  readonly matches: (name: string) => boolean;
  /** A glob on file names that all matches fit, if there is a simple one. */
  readonly ending: string | undefined;
}

/**
 * A glob as models write one. With no slash it matches at any depth, and otherwise from `top` or from the workspace.
 * Commas part several, and `!` leaves out.
 */
export function compileGlob(written: string | undefined, territory: Territory, top: string): Glob {
  if ((written?.length ?? 0) > MAX_GLOB_CHARS)
    throw new Refusal(`A glob can have at most ${MAX_GLOB_CHARS} characters.`);
  const globs = (written ?? "")
    .normalize()
    .replace(/\{([^{},.]*)\}/g, "$1")
    .split(/,(?![^{]*\})/)
    .map((glob) => glob.trim())
    .filter(Boolean);
  const from = territory.nameOf(top).normalize();
  const compile = (glob: string): ((name: string) => boolean) => {
    const bare = glob.replace(`${territory.root.normalize()}/`, "/").replace(/^\.?\/|\/$/g, "") || "**";
    const isMatch = picomatch(glob.endsWith("/") || !/[*?]/.test(bare) ? [bare, `${bare}/**`] : bare, { dot: true });
    const isAnchored = /^\.?\//.test(glob);
    const fits = (name: string): boolean =>
      (!isAnchored && isMatch(posix.basename(name))) ||
      isMatch(name) ||
      (from !== "." && isMatch(name.slice(from.length + 1)));
    return mayBacktrack(bare) ? (name) => withinTime(0, () => fits(name))?.result ?? tooSlow() : fits;
  };
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const [any, none] = [wanted.map(compile), globs.flatMap((glob) => (glob[0] === "!" ? compile(glob.slice(1)) : []))];
  return {
    matches(name) {
      const fits = (matches: (name: string) => boolean): boolean => matches(name.normalize());
      return (any.length === 0 || any.some(fits)) && !none.some(fits);
    },
    ending: wanted.length === 1 ? /\*\.(\w+|\{\w+(,\w+)+\})$/.exec(wanted[0] ?? "")?.[0] : undefined,
  };
}
