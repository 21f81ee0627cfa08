import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { RunState } from "../../../packages/core/index.ts";
import { makeDataFolder } from "../../../packages/log/sqlite/driver/index.ts";
import type { Event, Team } from "../../../schemas/types.ts";
import { couldReach, isLetOut } from "./reach.ts";
import { tokenFile } from "./token-file.ts";

const TOKEN_BYTES = 24;

export interface OwnTokenParts {
  readonly data: string;
  readonly url: string;
  /** From this call on, the server must want the token. */
  onMade(token: string): void;
}

/** The token that a server makes for itself, if it was given none. It lasts until the server stops. */
export class OwnToken {
  readonly #parts: OwnTokenParts;
  readonly #harmless: WeakSet<Team> = new WeakSet();
  #value: string | undefined;

  constructor(parts: OwnTokenParts) {
    this.#parts = parts;
  }

  /** A browser sends a fragment to no server. */
  get address(): string {
    return this.#value === undefined ? this.#parts.url : `${this.#parts.url}/#token=${this.#value}`;
  }

  /** Call it before any agent of the team can work. */
  guardAgainst(team: Team): void {
    if (this.#value !== undefined || this.#harmless.has(team)) return;
    if (couldReach(team, this.#parts.url)) this.make();
    else this.#harmless.add(team);
  }

  /** Call it before the work that the events ask for begins. */
  guardAgainstRun(state: RunState, events: readonly Event[]): void {
    this.guardAgainst(state.team);
    if (this.#value === undefined && isLetOut(state, events)) this.make();
  }

  make(): void {
    const { data, url, onMade } = this.#parts;
    this.#value = randomBytes(TOKEN_BYTES).toString("hex");
    // First, so that a full disk leaves the server locked.
    onMade(this.#value);
    const path = tokenFile(data, url);
    makeDataFolder(data);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, this.#value, { mode: 0o600 });
  }

  /** Call it while the server still holds its port, or the file may be that of the next one. */
  removeFile(): void {
    if (this.#value !== undefined) rmSync(tokenFile(this.#parts.data, this.#parts.url), { force: true });
  }
}
