import { A2A_PROTOCOL_VERSION, AgentCard } from "@a2a-js/sdk";
import { describeTeam, type TeamOutline } from "../team-outline.ts";
import { VERSION } from "../version.ts";

/** A team as an agent at an address. */
export interface Agent {
  readonly team: TeamOutline;
  readonly url: string;
  readonly wantsToken: boolean;
}

const BEARER = {
  securitySchemes: { token: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
  securityRequirements: [{ schemes: { token: { list: [] } } }],
};
const TEXT_AND_DATA = ["text/plain", "application/json"];

export function cardOf({ team, url, wantsToken }: Agent): AgentCard {
  const { name } = team;
  const description = describeTeam(team);
  return AgentCard.fromJSON({
    name,
    description,
    version: VERSION,
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: A2A_PROTOCOL_VERSION }],
    capabilities: { streaming: true, pushNotifications: false },
    defaultInputModes: [...TEXT_AND_DATA, "application/pdf", "image/png", "image/jpeg", "image/webp"],
    defaultOutputModes: TEXT_AND_DATA,
    skills: [{ id: name, name, description, tags: ["team"] }],
    ...(wantsToken && BEARER),
  });
}
