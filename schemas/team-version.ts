import { inKeyOrder } from "./json.ts";
import type { Team } from "./types.ts";

const FNV_START = 0x811c9dc5;
const FNV_PRIME = 0x01000193;

/** A checksum that shows whether a team has changed. It is FNV-1a, since a page on plain HTTP has no `crypto.subtle`. */
export function versionOf(team: Team): string {
  const bytes = new TextEncoder().encode(JSON.stringify(team, inKeyOrder));
  const sum = bytes.reduce((before, byte) => Math.imul(before ^ byte, FNV_PRIME), FNV_START);
  return (sum >>> 0).toString(16);
}
