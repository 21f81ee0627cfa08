// How memories and scripts are named to people, on the command line and in the console.
import type { SavedScript, Scope } from "./knowledge.ts";

export const scriptPath = ({ team, role, name }: Pick<SavedScript, "team" | "role" | "name">): string =>
  `${team}/${role}/${name}`;

/** Whose a memory or a script is. */
export function scopeText({ run, scope }: { readonly run: string | null; readonly scope: Scope | null }): string {
  if (!scope) return run === null ? "every run" : "no run (its context is not known)";
  const pairs = Object.entries(scope.context).map((pair) => pair.join("="));
  const shared = scope.by && (scope.by.length > 0 ? ` (shared by ${scope.by.join(", ")})` : " (shared by all)");
  return `${[`team ${scope.team}`, ...pairs].join(", ")}${shared ?? ""}`;
}
