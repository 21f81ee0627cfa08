import { own } from "../../../schemas/json.ts";
import type { Environment } from "../process/environment.ts";

const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Fills in the variables of a text in a list of servers. `onUse` hears of each of the user's, and of its default. */
export function fillIn(
  text: string,
  folder: string,
  env: Environment,
  onUse?: (name: string, value: string | undefined, fallback: string | undefined) => void,
): string {
  return text.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
    if (name === "CLAUDE_PROJECT_DIR" || name === "workspaceFolder") return folder;
    const value = own(env, name);
    onUse?.(name, value, fallback);
    return value || (fallback ?? "");
  });
}
