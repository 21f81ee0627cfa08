import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { TeamFile } from "../../schemas/team-file.ts";
import { type Claim, resolveTeam, type ToolInvocation } from "../core/index.ts";
import { type Step, stepsOf } from "./changes/history.ts";
import { planRedo, planUndo, type UndoPlan } from "./changes/undo.ts";
import { noteUndo, settleUndo } from "./changes/undo-record.ts";
import { write } from "./changes/writing.ts";
import { createWorkspaces } from "./index.ts";
import type { WorkspaceFiles } from "./run-files.ts";

export const never = new AbortController().signal;

/** Null deletes the file. */
export function writeAll(folder: string, files: Record<string, string | null>) {
  for (const [path, content] of Object.entries(files)) {
    if (content === null) {
      rmSync(join(folder, path), { recursive: true });
      continue;
    }
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export const readAll = (folder: string): Record<string, string> =>
  Object.fromEntries(
    readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => name !== ".git" && name !== ".artel")
      .flatMap((entry) =>
        entry.isDirectory()
          ? Object.entries(readAll(join(folder, entry.name))).map(([path, text]) => [`${entry.name}/${path}`, text])
          : [[entry.name, readFileSync(join(folder, entry.name), "utf8")]],
      ),
  );

export const lines = (...changed: [number, string][]) =>
  Array.from({ length: 12 }, (_, at) => `${changed.find(([line]) => line === at)?.[1] ?? `line ${at}`}\n`).join("");

interface Setting {
  /** Committed at the start. Without them there is no repository. */
  files?: Record<string, string>;
  team?: object;
  subfolder?: string;
}

/** A real repository whose user has no git identity, with the data folder inside the workspace. */
export function setUp({ files, team: settings, subfolder = "" }: Setting = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "artel-workspaces-")));
  vi.stubEnv("GIT_CONFIG_GLOBAL", devNull);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  const top = join(root, "project");
  const workspace = join(top, subfolder);
  const data = join(workspace, ".artel");
  mkdirSync(workspace, { recursive: true });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=User", "-c", "user.email=user@example.com", ...args], {
      cwd: top,
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  if (files) {
    git("init", "-q", "--template=");
    writeAll(top, files);
    git("add", "-A");
    git("commit", "-q", "--allow-empty", "-m", "Start");
  }
  const file = { name: "team", model: "openai/m", lead: "a", roles: { a: { instructions: "Work." } }, ...settings };
  const run = { nonce: "nonce", workspace, team: resolveTeam(TeamFile.parse(file)) };
  let port = createWorkspaces({ data });
  let seq = 0;
  let logged: Claim["lastUndo"];

  const task = (id: string, mode: Claim["mode"], outer: string[] = []) => {
    const isolation = mode === "isolated" ? [...outer, id] : outer;
    const claim = {
      ...run,
      run: "r1",
      task: id,
      role: "a",
      mode,
      isolation,
      title: `${id}: Work.`,
      attempt: 1,
      seq: 0,
      isFresh: false,
    };
    const holding = async <Result>(work: () => Promise<Result>) => {
      const lease = await port.acquire({ ...claim, lastUndo: logged }, never);
      await lease.capturing;
      try {
        return await work();
      } finally {
        await lease.release();
      }
    };
    /** Holds the folder, makes one tool call, and lets go. */
    const work = (change: Record<string, string | null> | ((folder: string) => unknown)) =>
      holding(async () => {
        const folder = await port.folder(claim);
        const invocation = {
          ...claim,
          seq: ++seq,
          tool: { kind: "command", effect: "once" },
        } as unknown as ToolInvocation;
        return port.track(invocation, async () => {
          await (typeof change === "function" ? change(folder) : writeAll(folder, change));
          return { status: "ok", output: "" };
        });
      });
    const land = () => holding(() => port.land({ ...claim, seq: ++seq }, never));
    return { claim, holding, work, land, landHeld: () => port.land(claim, never), folder: () => port.folder(claim) };
  };

  /** Undoes or redoes as the command does, with the next seq in the place of its event. Returns the paths written. */
  const follow = async (plan: (files: WorkspaceFiles, steps: Step[]) => Promise<UndoPlan | undefined>) => {
    const files = await port.anyFilesOf(run);
    await settleUndo(files, logged);
    const { step, isIdle } = (await plan(files, stepsOf(data, run.nonce, []))) ?? {};
    if (!step || isIdle) return [];
    const mark = { command: `undo ${++seq}`, seq };
    noteUndo(files.history, { command: mark.command, step, answer: { files: [], notes: [] } });
    expect(await write(files, step)).toEqual([]);
    logged = mark;
    await settleUndo(files, logged);
    return step.changes.map(({ path }) => path);
  };

  return {
    undo: (from = 0, runStartMs = 0) => follow((files, steps) => planUndo(files, steps, [from], runStartMs)),
    redo: () => follow(planRedo),
    ...{ root, top, workspace, data, git, run, task },
    port: () => port,
    restart: () => {
      port = createWorkspaces({ data });
    },
    /** The files of each commit since the first, oldest first. */
    commits: () =>
      git("rev-list", "--reverse", "--min-parents=1", "HEAD")
        .split("\n")
        .filter(Boolean)
        .map((id) =>
          git("-c", "core.quotePath=false", "show", "--name-only", "--no-renames", "--format=", id).split("\n"),
        ),
  };
}
