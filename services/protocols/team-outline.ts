import type { Team } from "../../schemas/types.ts";

/** What a caller learns of a team. */
export interface TeamOutline {
  readonly name: string;
  readonly roles: readonly { readonly name: string; readonly description: string }[];
}

export const outlineOf = ({ name, roles }: Team): TeamOutline => ({
  name,
  roles: Object.entries(roles).map(([name, { description }]) => ({ name, description })),
});

/** A calling model picks a team by this text. */
export function describeTeam({ name, roles }: TeamOutline): string {
  const members = roles.map(({ name, description }) => (description ? `${name} (${description})` : name));
  const opening = `Gives a request to "${name}", a team of AI agents, and returns its result.`;
  return members.length > 0 ? `${opening} Its roles: ${members.join(", ")}.` : opening;
}
