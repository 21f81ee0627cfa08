import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { choices, quote } from "../../packages/core/text.ts";
import { isTeamModule, loadTeamModule } from "../../packages/sdk/team-module.ts";
import { plainParts, type TeamParts } from "../../packages/sdk/team-parts.ts";
import { loadTeam } from "../../packages/teams/index.ts";
import { readTextFile } from "../../packages/teams/text-file.ts";
import { CAPS } from "../../schemas/caps.ts";
import { ArtelError, messageOf } from "../../schemas/errors.ts";
import { isJsonObject } from "../../schemas/json.ts";
import type { Team } from "../../schemas/types.ts";
import { badField, Refusal } from "./failures.ts";

const CANDIDATE = /^[^.].*\.(ya?ml|json|team\.(m?js|ts))$/i;
const TEAM_KEYS = ["roles", "lead", "plan", "model"];

interface Reading {
  readonly teams: ReadonlyMap<string, Team>;
  readonly parts: readonly TeamParts[];
  readonly problems: readonly string[];
}

/** Playbooks and other files lie beside team files. One that cannot be read may be a team, and so is reported. */
async function isSomethingElse(path: string): Promise<boolean> {
  try {
    const text = await readTextFile(path, { what: "file", maxBytes: CAPS.teamFileBytes, code: "invalid_team" });
    const value: unknown = parse(text, { logLevel: "error", uniqueKeys: false });
    return !isJsonObject(value) || !TEAM_KEYS.some((key) => key in value);
  } catch {
    return false;
  }
}

async function versionOf(path: string): Promise<number[] | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? [stats.ino, stats.size, stats.ctimeMs] : undefined;
}

async function readTeams(paths: readonly string[], options: Parameters<typeof loadTeam>[1]): Promise<Reading> {
  const teams = new Map<string, Team>();
  const parts = [] as TeamParts[];
  const problems = [] as string[];
  for (const path of paths) {
    try {
      const loaded = isTeamModule(path)
        ? await loadTeamModule(path, options?.model)
        : plainParts(await loadTeam(path, options));
      const team = loaded.recorded;
      const twin = teams.get(team.name);
      if (twin) problems.push(`${twin.file} and ${team.file} both name the team ${quote(team.name)}.`);
      else {
        teams.set(team.name, team);
        parts.push(loaded);
      }
    } catch (error) {
      const mayBeTeam = isTeamModule(path) || !(await isSomethingElse(path));
      if (mayBeTeam) problems.push(error instanceof ArtelError ? error.problem : messageOf(error));
    }
  }
  return { teams, parts, problems };
}

/** The teams of `--teams`, as their files now are: the folder is read again whenever a file in it has changed. */
export class TeamFolder {
  /** As last read. A module is run only once in a process. */
  parts: readonly TeamParts[] = [];
  /** Hears of each team before whoever asked for it does. */
  onTeam: ((team: Team) => void) | undefined;
  readonly #folder: string | undefined;
  readonly #model: string | undefined;
  /** The instruction and playbook files that its teams have named. */
  readonly #named: Set<string> = new Set();
  #last: { readonly versions: string; readonly reading: Promise<Reading> } | undefined;

  /** `model` replaces every role's model. */
  constructor(folder: string | undefined, model?: string) {
    this.#folder = folder;
    this.#model = model;
  }

  /** For the start, when a mistake is better met by stopping than by serving the rest. */
  async check(): Promise<void> {
    const { teams, problems } = await this.#read();
    if (problems.length > 0) throw new ArtelError("invalid_team", problems.join("\n"), "Mend that, and start again.");
    if (this.#folder !== undefined && teams.size === 0)
      throw new ArtelError("invalid_team", `${this.#folder} holds no team file.`, "Write one with `artel init`.");
  }

  async all(): Promise<Team[]> {
    return [...(await this.#read()).teams.values()].sort((a, b) => a.name.localeCompare(b.name));
  }

  /** What is wrong with the files that `all` leaves out. */
  async problems(): Promise<string[]> {
    return [...(await this.#read()).problems];
  }

  async named(name: string): Promise<Team> {
    const { teams, problems } = await this.#read();
    const team = teams.get(name);
    if (team) return team;
    const fault = `this server has no team ${quote(name)}`;
    const remedy = teams.size > 0 ? choices(name, [...teams.keys()]) : "Put its file among the server's teams.";
    if (problems.length === 0) throw badField("team", fault, remedy);
    const problem = `Invalid team: ${fault}, and some of its team files cannot be used:\n${problems.join("\n")}`;
    throw new Refusal(400, "invalid_team", problem, remedy, "team");
  }

  async #read(): Promise<Reading> {
    const files = await this.#files();
    const versions = JSON.stringify([files, await Promise.all([...this.#named].map(versionOf))]);
    if (this.#last?.versions !== versions) {
      const paths = files.map(({ path }) => path);
      this.#last = {
        versions,
        reading: readTeams(paths, { model: this.#model, onFile: (path) => this.#named.add(path) }),
      };
    }
    const reading = await this.#last.reading;
    this.parts = reading.parts;
    for (const team of reading.teams.values()) this.onTeam?.(team);
    return reading;
  }

  async #files(): Promise<{ path: string; version: number[] }[]> {
    const folder = this.#folder;
    if (folder === undefined) return [];
    const names = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
      const problem = `${folder} cannot be read as a folder (${error.code}).`;
      throw new ArtelError("invalid_team", problem, "Name the folder that holds your team files.", {
        means: [{ setting: "teams" }],
      });
    });
    const paths = names.filter((name) => CANDIDATE.test(name)).map((name) => join(folder, name));
    const files = await Promise.all(
      paths.sort().map(async (path) => {
        const version = await versionOf(path);
        return version ? { path, version } : [];
      }),
    );
    return files.flat();
  }
}
