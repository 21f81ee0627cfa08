import { Client, type ClientOptions, ProtocolError, SdkHttpError, type Transport } from "@modelcontextprotocol/client";
import { CAPS } from "../../../schemas/caps.ts";
import type { Link } from "./link.ts";

/** The SDK would give up after a minute. Here the caller's signal decides. */
export const UNTIMED = { timeout: CAPS.durationMs };

/** Older revisions open with `initialize`. */
const HANDSHAKE: ClientOptions = { versionNegotiation: { mode: "legacy" } };
/** The current one opens with `server/discover`, which an older server may never answer. */
const PROBE: ClientOptions = { versionNegotiation: { mode: { pin: "2026-07-28" }, probe: { timeoutMs: 5000 } } };

/** A client closes its transport when it fails to connect. Each gets a stand-in, so that the server is started once. */
function lender(transport: Transport): () => Transport {
  let current: Transport | undefined;
  let starting: Promise<void> | undefined;
  let isGone = false;
  transport.onmessage = (message, extra) => current?.onmessage?.(message, extra);
  transport.onerror = (error) => current?.onerror?.(error);
  transport.onclose = () => {
    isGone = true;
    current?.onclose?.();
  };
  return () => {
    if (isGone) throw new Error("Connection closed");
    const standIn: Transport = {
      hasPerRequestStream: transport.hasPerRequestStream === true,
      start: () => (starting ??= transport.start()),
      send: (message, options) => transport.send(message, options),
      setProtocolVersion: (version) => transport.setProtocolVersion?.(version),
      close: async () => standIn.onclose?.(),
    };
    current = standIn;
    return standIn;
  };
}

const isRefusal = (error: unknown): boolean =>
  error instanceof ProtocolError || (error instanceof SdkHttpError && [400, 404].includes(error.status));

/** A token that is refused says nothing of revisions, and would only be refused again. */
function stopIfDenied(error: unknown): undefined {
  if (!(error instanceof SdkHttpError) || ![401, 403].includes(error.status)) return undefined;
  const remedy = error.status === 401 ? " Give it a valid token, or a login by OAuth." : "";
  throw new Error(`It denied access (HTTP ${error.status}).${remedy} ${error.data.text ?? ""}`.trim());
}

/** Connects in a revision that the server speaks. If none works, the handshake's error says best why. */
export async function negotiate({ transport, bearsProbe }: Link): Promise<Client> {
  const lend = lender(transport);
  const connect = async (options: ClientOptions): Promise<Client> => {
    const client = new Client({ name: "artel", version: "1" }, options);
    await client.connect(lend(), UNTIMED);
    return client;
  };
  const probe = (): Promise<Client | undefined> => connect(PROBE).catch(stopIfDenied);
  try {
    return (bearsProbe && (await probe())) || (await connect(HANDSHAKE));
  } catch (error) {
    // It may speak only the current revision, and have been too slow for a first probe.
    const client = isRefusal(error) && (await probe());
    if (client) return client;
    throw error;
  }
}
