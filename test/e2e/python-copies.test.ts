import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { repository } from "../support/repository.ts";
import { byTurn, call, say, scene } from "../support/scene.ts";

const hasBubblewrap = needs("bubblewrap", canRun("bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"));
const hasPython = needs("python3", canRun("python3", "-c", "import venv"));

/** As setuptools writes one for a package that has no `src` folder. */
const finder = (path: string) => `import sys, importlib.util
MAPPING = {"flat": ${JSON.stringify(path)}}
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name] + ".py") if name in MAPPING else None
sys.meta_path.append(Finder)
`;

const cases = ["none", "bubblewrap"].flatMap((sandbox) => [
  [sandbox, "inside", "branch"],
  [sandbox, "outside", "branch"],
  [sandbox, "outside", "isolated"],
  [sandbox, "outside", "branch and isolated"],
]);

test.runIf(hasPython).for(cases)(
  "with sandbox %s, an active environment %s the project imports the code of the copy (%s)",
  async ([sandbox, place, copy], { skip }) => {
    if (sandbox === "bubblewrap" && !hasBubblewrap) skip();
    const edit = `for f in src/lined.py lib/flat.py; do echo 'WORD = "the copy"' > $f; done`;
    const look = `python -c 'import lined, flat; print(lined.WORD, flat.WORD, sep=", ")'`;
    const agent = { tools: ["bash"], ...(copy.includes("isolated") && { workspace: "isolated" }) };
    const replies = byTurn(call("bash", { command: `${edit}; ${look}` }), say("Done."));
    const { artel, runArgs, write, root, workspace, env, requests } = await scene(
      { sandbox, roles: { agent } },
      { agent: replies },
    );
    write(".gitignore", ".venv/\n__pycache__/\n");
    for (const path of ["src/lined.py", "lib/flat.py"]) write(path, 'WORD = "the original"\n');
    repository(workspace);
    const venv = join(place === "inside" ? workspace : root, ".venv");
    execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
    const packages = join(venv, "lib", readdirSync(join(venv, "lib"))[0], "site-packages");
    writeFileSync(join(packages, "lined.pth"), `${join(workspace, "src")}\n`);
    writeFileSync(join(packages, "flat.pth"), "import __editable___flat_finder\n");
    writeFileSync(join(packages, "__editable___flat_finder.py"), finder(join(workspace, "lib/flat")));
    const PATH = [join(venv, "bin"), env.PATH].join(delimiter);
    await artel([...runArgs(), ...(copy.includes("branch") ? ["--branch", "work"] : [])], 0, { PATH, ARTEL_DATA: "" });
    expect(requests()[1]?.latest).toContain("the copy, the copy");
    expect(requests()[1]?.latest).not.toContain("Error");
  },
);
