import type { ToolInvocation } from "../../core/index.ts";
import { asksForNetwork } from "../../core/toolset/network.ts";

/** In a sandbox. An argument alone gives nothing: a person must have approved the call. */
export const hasNetwork = ({ team, tool, args, approval }: ToolInvocation): boolean =>
  team.sandbox.network ||
  (tool.kind === "command" && tool.network) ||
  (approval !== undefined && asksForNetwork(team, tool, args));

/** A pipe can hide a failure's exit code, but its message still comes last. */
const END_CHARS = 2000;

/** How the C library, Node, curl, git, Go, Rust and Java say that there is no way out. */
const OFFLINE =
  /\b(?:EAI_AGAIN|ENOTFOUND|ENETUNREACH|UnknownHostException)\b|(?:could ?n[o']t|unable to|failed to) resolve (?:host|proxy|address)|temporary failure (?:in name resolution|resolving)|name or service not known|nodename nor servname|network is unreachable|dial tcp: lookup|failed to lookup address|\bdns error|fetch failed|(?:listen|connect) EPERM/i;

export const OFFLINE_NOTE =
  "[This command had no network. If it needs that, call bash again with `network: true`, which asks a person.]";

export const seemsOffline = (outputs: readonly string[], hasFailed: boolean): boolean =>
  outputs.some((output) => OFFLINE.test(hasFailed ? output : output.slice(-END_CHARS)));
