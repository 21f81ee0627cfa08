import { ArtelError } from "../../schemas/errors.ts";
import { own } from "../../schemas/json.ts";
import type { Provider } from "../../schemas/types.ts";

/** These describe the connection or the body's bytes, which are not a team's to choose. */
const RESERVED = /^(?:content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/;

/** A provider's own headers, named in lower case so that they replace Artel's, and the values that no message may show. */
export function declaredHeaders(
  provider: string,
  declared: Provider["headers"] = {},
  env: Readonly<Record<string, string | undefined>>,
): { readonly headers: Record<string, string>; readonly secrets: string[] } {
  const secrets: string[] = [];
  const entries = Object.entries(declared).map(([written, source]) => {
    const name = written.toLowerCase();
    if (RESERVED.test(name)) {
      const problem = `Provider "${provider}" cannot set the header ${written}.`;
      throw new ArtelError("invalid_team", problem, "Take it out: the connection sets it.");
    }
    if (typeof source === "string") return [name, source];
    const value = own(env, source.env)?.trim();
    if (!value) {
      const problem = `Provider "${provider}" takes its header ${written} from ${source.env}, which is not set.`;
      throw new ArtelError("missing_key", problem, `Set ${source.env}.`);
    }
    if (/[^\t -~]/.test(value)) {
      const problem = `${source.env} holds a line break or another character that no header may have.`;
      throw new ArtelError("missing_key", problem, "Copy its value again.");
    }
    // A service quotes a token without the scheme before it.
    secrets.push(value, value.replace(/^\S+\s+/, ""));
    return [name, value];
  });
  return { headers: Object.fromEntries(entries), secrets };
}
