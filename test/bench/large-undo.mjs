// A command of a team with `commit` replaces a file of random bytes, and the run is undone and redone. That is done with
// 40 MB and with 400 MB. The figure is the peak memory of `artel undo` and of the git that it starts, whichever is more.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { atMost } from "./support/figures.mjs";

const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const SMALL_MB = 40;

const fill = (megabytes) => `head -c ${megabytes}000000 /dev/urandom > large`;

/** The system tells a parent the peak of its children, and Node does not ask. */
const PEAK = `import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))`;

function peaksMb(scratch, megabytes) {
  const folder = join(scratch, String(megabytes));
  const cwd = join(folder, "workspace");
  const team = join(folder, "team.json");
  mkdirSync(cwd, { recursive: true });
  const plan = [{ id: "fill", tool: "fill" }];
  const tools = { fill: { description: "Fills the file.", command: ["sh", "-c", fill(megabytes)], timeout: "10m" } };
  writeFileSync(team, JSON.stringify({ name: "large", sandbox: "none", commit: true, plan, tools }));
  const commit = "git -c user.name=Bench -c user.email=bench@example.com commit -qm Start";
  execFileSync("sh", ["-ec", `${fill(megabytes)}; git init -q; git add -A; ${commit}`], { cwd });
  const artel = (...args) => [process.execPath, ARTEL, ...args, "--data", join(folder, "data")];
  const peakMb = (command) => {
    const { status, stdout, stderr } = spawnSync("python3", ["-c", PEAK, ...command], { cwd, encoding: "utf8" });
    if (status !== 0) throw new Error(stderr);
    return Number(stdout) / 1e6;
  };
  peakMb(artel("run", "Fill it.", "-t", team, "--id", "r1"));
  const undo = peakMb(artel("undo", "r1"));
  return { undo, redo: peakMb(artel("undo", "r1", "--redo")) };
}

export default function ({ scratch }) {
  const small = peaksMb(scratch, SMALL_MB);
  const large = peaksMb(scratch, 10 * SMALL_MB);
  return [
    { measure: `Memory to undo ${SMALL_MB} MB`, value: small.undo, unit: "MB" },
    { measure: `Memory to undo ${10 * SMALL_MB} MB`, value: large.undo, unit: "MB" },
    atMost("Memory to undo ten times the bytes", large.undo / small.undo, 1.5),
    atMost("Memory to redo ten times the bytes", large.redo / small.redo, 1.5),
  ];
}
