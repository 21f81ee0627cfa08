import { realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isWithin } from "../../workspaces/paths.ts";
import { lookAt } from "../files/paths.ts";
import { readFolder } from "../files/walk.ts";

/** What programs in a `bin` folder load from beside it. The folder above is not shown whole: it may hold credentials. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "share", "conf", "pyvenv.cfg"];
/** Version managers keep their toolchains far from the folder that is on PATH. */
const MANAGER =
  /^.*\/(\.(pyenv|rbenv|nodenv|goenv|jenv|asdf|volta|sdkman|ghcup|linuxbrew)|\.local\/share\/(mise|fnm|pnpm))(?=\/|$)/;
/** What a project has installed outside its own folder, and could not download again without the network. */
const INSTALLED = ["go/pkg/mod", ".cache/node/corepack", ".cache/pypoetry/virtualenvs", ".local/share/uv/python"];
/** Thousands of links, none of which leads into a home folder. */
const SYSTEM = /^(\/usr)?\/s?bin$/;

async function companionsOf(bin: string, homes: readonly string[]): Promise<string[]> {
  const above = dirname(bin);
  const manager = MANAGER.exec(bin)?.[0];
  if (manager) return [manager];
  if (basename(above) === "node_modules") return [above];
  if (basename(bin) !== "bin" || homes.includes(above)) return [];
  if (basename(above) === ".local") return [join(above, "lib")];
  if (basename(above) === ".cargo") return [join(dirname(above), ".rustup"), join(above, "registry")];
  const isGo = await lookAt(join(above, "pkg", "tool"));
  return isGo ? [above] : BESIDE_BIN.map((name) => join(above, name));
}

/** A link on PATH, as pipx and `npm link` make, needs what it leads to. */
async function linkedFrom(bin: string, homes: readonly string[]): Promise<string[]> {
  const links = (await readFolder(bin).catch(() => [])).filter((dirent) => dirent.isSymbolicLink());
  const targets = await Promise.all(links.map(({ name }) => realpath(join(bin, name)).catch(() => undefined)));
  const found: string[] = [];
  for (const target of targets) {
    const isNoFile = target === undefined || !(await lookAt(target))?.isFile();
    if (isNoFile) continue;
    const folder = dirname(target);
    found.push(basename(folder) === "bin" ? folder : target, ...(await companionsOf(folder, homes)));
  }
  return found;
}

/** Of what the programs on `path` need, the parts that lie in the `covered` folders, each with its real place. */
export async function toolchains(path: readonly string[], covered: readonly string[]): Promise<Map<string, string>> {
  const wanted = new Set(covered.flatMap((home) => INSTALLED.map((folder) => join(home, folder))));
  for (const entry of path.filter((folder) => !SYSTEM.test(folder))) {
    const real = await realpath(entry).catch(() => undefined);
    if (real === undefined) continue;
    for (const bin of [entry, real]) for (const part of [bin, ...(await companionsOf(bin, covered))]) wanted.add(part);
    for (const part of await linkedFrom(real, covered)) wanted.add(part);
  }
  const shown = new Map<string, string>();
  for (const part of [...wanted].sort((a, b) => a.length - b.length)) {
    const source = await realpath(part).catch(() => undefined);
    if (source === undefined || covered.some((folder) => isWithin(source, folder))) continue;
    const isShown = [...shown.keys()].some((outer) => isWithin(outer, part));
    if (!isShown && covered.some((folder) => isWithin(folder, part))) shown.set(part, source);
  }
  return shown;
}
