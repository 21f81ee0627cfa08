import type { JsonObject, Team, Tool } from "../../../schemas/types.ts";

export const isShell = ({ kind, name }: Tool): boolean => kind === "builtin" && name === "bash";

export const keepsOffNetwork = ({ sandbox }: Team): boolean => sandbox.kind !== "none" && !sandbox.network;

/** Whether this is a command that wants the network, which only a person can give it. */
export const asksForNetwork = (team: Team, tool: Tool, args: JsonObject): boolean =>
  isShell(tool) && args.network === true && keepsOffNetwork(team);

/** The token of a check that is held until a person lets it use the machine's ports. */
export const LOCAL_PORTS = "local ports";
