import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { ARTEL, type Scene, scratchFolder, until } from "./scene.ts";

const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

function hasLiveProcess(session: string) {
  const states = spawnSync("ps", ["-o", "stat=", "-s", session], { encoding: "utf8" }).stdout;
  return /^\s*[^Z\s]/m.test(states);
}

/** Runs the command from a shell, in a tmux server of its own, which is a real terminal. */
export function inTmux(
  { env, workspace }: Pick<Scene, "env" | "workspace">,
  args: string[],
  { columns = 80, rows = 24, prefix = "", suffix = "" } = {},
) {
  const folder = scratchFolder();
  const { NO_COLOR, TMUX, ...inherited } = env as NodeJS.ProcessEnv;
  const tmux = (...words: string[]) =>
    execFileSync("tmux", ["-u", "-S", join(folder, "socket"), "-f", "/dev/null", ...words], {
      env: { ...inherited, LC_ALL: "C.UTF-8" },
      encoding: "utf8",
    });
  const script = join(folder, "start");
  const exitFile = join(folder, "exit");
  const rawFile = join(folder, "raw");
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", workspace, "bash --norc --noprofile");
  const shell = tmux("display-message", "-p", "#{pane_pid}").trim();
  onTestFinished(async () => {
    tmux("kill-server");
    // A command that is hung up on still writes its last events, in folders that are about to be removed.
    await until(() => !hasLiveProcess(shell));
  });
  tmux("pipe-pane", `cat > ${quote(rawFile)}`);
  const command = `${prefix} ${[process.execPath, ARTEL, ...args].map(quote).join(" ")} ${suffix}`;
  writeFileSync(script, `${command}\necho $? > ${quote(exitFile)}\n`);

  const press = (...keys: string[]) => void tmux("send-keys", ...keys);
  const type = (text: string) => press("-l", "--", text);
  const enter = (text: string) => {
    type(text);
    press("Enter");
  };
  /** With the scrollback. */
  const text = (...flags: string[]) => tmux("capture-pane", "-p", "-S", "-", ...flags);
  enter(`sh ${script}`);
  return {
    ...{ tmux, press, type, enter, text },
    raw: () => readFileSync(rawFile, "utf8"),
    paste(pasted: string) {
      tmux("set-buffer", "--", pasted);
      tmux("paste-buffer", "-p");
    },
    sees: (pattern: RegExp) =>
      until(() => pattern.exec(text())).catch(() => expect.fail(`No ${pattern} in:\n${text()}`)),
    exit: () =>
      until(() => existsSync(exitFile) && readFileSync(exitFile, "utf8")).then(Number, () =>
        expect.fail(`It goes on:\n${text()}`),
      ),
  };
}
