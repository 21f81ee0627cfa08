import type { Team } from "../../../../schemas/types.ts";

/** The run's own team stays the same one under a new name. */
const keyOf = ({ parent, name }: Team, tool: string): string => `${parent ? name : ""} ${tool}`;

/** A set of tools. What is harmless in one team's `send` says nothing of another's. */
export class TeamTools {
  readonly #keys: Set<string> = new Set();

  add(team: Team, tool: string): void {
    this.#keys.add(keyOf(team, tool));
  }

  has(team: Team, tool: string): boolean {
    return this.#keys.has(keyOf(team, tool));
  }

  clear(): void {
    this.#keys.clear();
  }
}
