import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isJsonObject, type JsonObject, parseJson } from "../../schemas/json.ts";
import { foldersUpToTop } from "./project.ts";

type Finder = (folder: string) => string[] | undefined;

const PACKAGE_MANAGERS = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};
const PYTHON_RUNNERS = { "uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm" };

const has = (folder: string, name: string): boolean => existsSync(join(folder, name));

function textOf(folder: string, name: string): string {
  const path = join(folder, name);
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8").replace(/^\ufeff/, "") : "";
}

/** A package of a monorepo has its lock file further up. */
function byLockFile(folder: string, programs: Readonly<Record<string, string>>): string | undefined {
  const found = foldersUpToTop(folder).flatMap((each) => Object.entries(programs).filter(([lock]) => has(each, lock)));
  return found[0]?.[1];
}

function packageManager(folder: string, manifest: JsonObject): string {
  const declared = /^(npm|pnpm|yarn|bun)@/.exec(String(manifest.packageManager))?.[1];
  return byLockFile(folder, PACKAGE_MANAGERS) ?? declared ?? "npm";
}

function ofNode(folder: string): string[] | undefined {
  const manifest = parseJson(textOf(folder, "package.json"));
  if (!isJsonObject(manifest)) return undefined;
  const manager = packageManager(folder, manifest);
  const script = isJsonObject(manifest.scripts) ? manifest.scripts.test : undefined;
  // `npm init` writes a script that only fails.
  if (typeof script === "string" && script.trim() !== "" && !script.includes("no test specified"))
    // `bun test` is Bun's own runner, and not the script.
    return manager === "bun" ? [manager, "run", "test"] : [manager, "test"];
  if (manager === "pnpm" && has(folder, "pnpm-workspace.yaml")) return [manager, "-r", "--if-present", "run", "test"];
  return manager === "npm" && manifest.workspaces ? [manager, "test", "--workspaces", "--if-present"] : undefined;
}

function ofPython(folder: string): string[] | undefined {
  if (!has(folder, "pyproject.toml")) return undefined;
  // A runner would first try to update the environment, which takes the network.
  const environment = [".venv", "venv"].find((name) => has(folder, `${name}/bin/python`));
  if (environment) return [`${environment}/bin/python`, "-m", "pytest"];
  const runner = byLockFile(folder, PYTHON_RUNNERS);
  return runner ? [runner, "run", "pytest"] : ["python3", "-m", "pytest"];
}

function ofRust(folder: string): string[] | undefined {
  if (!has(folder, "Cargo.toml")) return undefined;
  return /^\[workspace\]/m.test(textOf(folder, "Cargo.toml")) ? ["cargo", "test", "--workspace"] : ["cargo", "test"];
}

const ofGo: Finder = (folder) => (has(folder, "go.mod") ? ["go", "test", "./..."] : undefined);

function ofMake(folder: string): string[] | undefined {
  const rules = ["GNUmakefile", "makefile", "Makefile"].map((name) => textOf(folder, name)).find(Boolean) ?? "";
  const targets = [...rules.matchAll(/^([\w-][\w./ -]*)::?(?![:=])/gm)].flatMap(([, names = ""]) => names.split(" "));
  const target = ["test", "check"].find((name) => targets.includes(name));
  return target ? ["make", target] : undefined;
}

const FINDERS: readonly Finder[] = [ofNode, ofPython, ofRust, ofGo, ofMake];

/** The command that runs the tests of the project in `folder`, if its files show one. */
export const testCommandOf: Finder = (folder) => FINDERS.map((find) => find(folder)).find(Boolean);
