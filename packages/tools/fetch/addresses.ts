import { type LookupAddress, lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { quote } from "../../core/text.ts";
import { Refusal } from "../refusal.ts";

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR("2000::/3");

/** Whether an IP address is on the public internet. Those that carry an IPv4 address inside are judged by that, or refused. */
export function isPublicAddress(address: string): boolean {
  if (isIP(address) === 0 || !ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.range() === "unicast" && (parsed instanceof ipaddr.IPv4 || parsed.match(GLOBAL_IPV6));
}

const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$|\.$/g, "");
const portOf = (url: URL): string => url.port || (url.protocol === "https:" ? "443" : "80");

/** An entry of `fetch.allow` is `host`, `host:port` or `*.domain`. */
function names(entry: string, url: URL): boolean {
  const bare = entry.replace(/^https?:\/\/|\/$/g, "");
  const written = isIP(bare) === 6 ? `[${bare}]` : bare.replace(/^\*\./, "");
  if (!URL.canParse(`http://${written}`)) return false;
  const host = hostOf(new URL(`http://${written}`));
  const port = /:(\d+)$/.exec(written)?.[1];
  const isHost = bare.startsWith("*.") ? hostOf(url).endsWith(`.${host}`) : hostOf(url) === host;
  return isHost && (port === undefined || port === portOf(url));
}

export const isAllowed = (url: URL, allow: readonly string[]): boolean => allow.some((entry) => names(entry, url));

const notPublic = (host: string): Refusal =>
  new Refusal(
    `${quote(host)} is not a public address. Only a person can allow it, under fetch.allow in the team file.`,
  );

/** Throws a `Refusal` for all that can be told from the address alone. A name is judged as it is looked up. */
export function checkUrl(url: URL, allow: readonly string[]): void {
  if (url.protocol !== "http:" && url.protocol !== "https:")
    throw new Refusal("Only http and https addresses can be fetched.");
  if (url.username || url.password) throw new Refusal("An address with a user name or a password cannot be fetched.");
  const host = hostOf(url);
  if (isIP(host) !== 0 && !isPublicAddress(host) && !isAllowed(url, allow)) throw notPublic(host);
}

/** The connection is made to the very addresses that were checked, so a name cannot change its answer in between. */
export const lookUpPublic: LookupFunction = (host, options, done) => {
  lookup(host, { ...options, all: true }, (error, found: LookupAddress[]) => {
    const first = found?.[0];
    if (error || !first) done(error ?? notPublic(host), []);
    else if (!found.every(({ address }) => isPublicAddress(address))) done(notPublic(host), []);
    else if (options.all) done(null, found);
    else done(null, first.address, first.family);
  });
};
