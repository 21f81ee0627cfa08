import { own } from "../../../schemas/json.ts";
import type { Role, Team } from "../../../schemas/types.ts";

/** A role lists it like a tool, but the model's service carries it out, inside a model call. */
export const WEB_SEARCH = "web_search";

/** A team that declares a tool of this name means its own. */
export const wantsWebSearch = (team: Team, role: Role): boolean =>
  role.tools.includes(WEB_SEARCH) && !own(team.tools, WEB_SEARCH);
