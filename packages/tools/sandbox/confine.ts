import { randomBytes } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import type { ToolInvocation, ToolOutcome } from "../../core/index.ts";
import { excerpt } from "../../core/text.ts";
import { LOCAL_PORTS } from "../../core/toolset/network.ts";
import { makeDataFolder } from "../../log/sqlite/driver/index.ts";
import { FileAccess, type Hideouts } from "../files/file-access.ts";
import { cappedOutput } from "../output.ts";
import type { Launch } from "../process/groups.ts";
import { hasNetwork } from "../process/offline.ts";
import type { Cell, Engine } from "./engine.ts";
import { readable, workspaceMounts, writable } from "./mounts.ts";
import { placeFolders } from "./placeholders.ts";
import { survey } from "./survey.ts";
import { sweep } from "./sweep.ts";

export interface Confinement {
  readonly engine: Engine;
  readonly hideouts: Hideouts;
  readonly invocation: ToolInvocation;
  readonly launch: Launch;
  /** A folder of this call's own, which the command can read. */
  readonly scratch: string;
  /** For a program that stays. Its `env` is added inside the sandbox. */
  readonly more?: Cell["programHome"] & { readonly env: Launch["env"] };
}

function withNote(outcome: ToolOutcome, note: string): ToolOutcome {
  if (outcome.status === "held") return outcome;
  const status = outcome.status === "ok" ? "failed" : outcome.status;
  return { status, output: cappedOutput(`${outcome.output}\n${note}`.trimStart()) };
}

const ASK_FOR_PORTS: ToolOutcome = {
  status: "held",
  topic: "call",
  token: LOCAL_PORTS,
  terms: {},
  text: "It has failed, since it starts a server, and the sandbox of macOS has no localhost of its own. It would be run again, and could then reach every service on this machine's localhost, and be reached from your network.",
};

/** An agent's command can ask for the network, but a check has nobody to ask for it. A tool's own approval must not pass for this one. */
function wantsPorts(engine: Engine, invocation: ToolInvocation, ended: ToolOutcome): boolean {
  const { isCheck, mayUsePorts, tool } = invocation;
  const mayAsk = isCheck && !mayUsePorts && !hasNetwork(invocation) && tool.effect !== "once" && !tool.approval;
  return !!mayAsk && ended.status === "failed" && !!engine.lacksPorts?.(ended.output);
}

/** Has `run` start the command inside the sandbox, and then undoes what no mount could forbid. */
export async function confined(
  { engine, hideouts, invocation, launch, scratch, more }: Confinement,
  run: (launch: Launch) => Promise<ToolOutcome>,
): Promise<ToolOutcome> {
  const { team } = invocation;
  // Before the survey, or its making would look like the command's doing.
  makeDataFolder(hideouts.data);
  const fileAccess = await FileAccess.of(invocation, launch.cwd, hideouts);
  const { workspace } = fileAccess;
  const home = launch.env.HOME ?? homedir();
  const granted = team.sandbox.mounts.map((path) =>
    resolve(
      workspace,
      path.replace(/^~(?=\/|$)/, () => home),
    ),
  );

  const removeFolders = await placeFolders(fileAccess);
  try {
    const targets = await fileAccess.linkedTargets();
    const found = await survey(fileAccess, targets);
    const mounts = [
      readable(scratch),
      ...(more ? [writable(more.home)] : []),
      ...(await workspaceMounts({ fileAccess, found, workspace, granted, scratch })),
    ];
    const cell = await engine.confine({
      ...launch,
      env: { ...launch.env, ...more?.env },
      cwd: fileAccess.root,
      mounts,
      network: hasNetwork(invocation),
      mayUsePorts: invocation.mayUsePorts,
      image: team.sandbox.image,
      programHome: more,
    });
    const ended = await run(cell.launch).finally(cell.end);
    const advice = ended.status === "failed" && engine.advise?.(ended.output);
    const outcome = advice ? { ...ended, output: `${ended.output}\n${advice}` } : ended;
    if (outcome.status === "broken")
      return withNote(outcome, "The sandbox hides the home and temporary folders, but for what sandbox.mounts names.");
    try {
      const aside = join(hideouts.data, "set-aside", `${invocation.run}-${randomBytes(4).toString("hex")}`);
      const undone = await sweep(fileAccess, found, await survey(fileAccess, targets), aside);
      if (undone.length === 0) return wantsPorts(engine, invocation, ended) ? ASK_FOR_PORTS : outcome;
      const names = excerpt(undone.join(", "), 1000);
      return withNote(
        outcome,
        `Agents may not write these protected paths, so that was undone: ${names}. A person can find them in ${aside}.`,
      );
    } catch (error) {
      return withNote(outcome, `The command wrote a protected path, and that could not be undone: ${messageOf(error)}`);
    }
  } finally {
    removeFolders();
  }
}
