import { messageOf } from "../../../schemas/errors.ts";
import type { ModelFailure } from "../../core/index.ts";
import { quote } from "../failures.ts";
import { asObject, asString } from "../json.ts";
import type { Endpoint } from "../providers.ts";

const CAUSES: ReadonlyMap<string, string> = new Map([
  ["ECONNREFUSED", "the connection was refused (ECONNREFUSED)"],
  ["ENOTFOUND", "its host name is unknown (ENOTFOUND)"],
  ["EAI_AGAIN", "its host name could not be looked up (EAI_AGAIN)"],
  ["UND_ERR_CONNECT_TIMEOUT", "connecting timed out"],
  ["UND_ERR_SOCKET", "the connection was closed"],
  ["ECONNRESET", "the connection was reset (ECONNRESET)"],
]);

/** A call that got no response. */
export function unreachable(error: unknown, { address, setting }: Endpoint, hasProxy: boolean): ModelFailure {
  const code = asString(asObject(error).code);
  const problem = `The model at ${address} could not be reached: ${quote(CAUSES.get(code) ?? (messageOf(error) || code))}`;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    return {
      kind: "fatal",
      message: `${problem} If you trust its issuer, name that certificate in NODE_EXTRA_CA_CERTS.`,
    };
  }
  if (/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/.test(code)) {
    return { kind: "fatal", message: `The server at ${address} does not speak https. Write http:// in ${setting}.` };
  }
  const proxy = hasProxy ? " A proxy is set: check HTTP_PROXY and HTTPS_PROXY, or list the host in NO_PROXY." : "";
  return { kind: "transient", message: `${problem} Check that the server is running, and ${setting}.${proxy}` };
}

export const brokenOff = (error: unknown): ModelFailure => ({
  kind: "transient",
  message: `The connection broke before the reply was complete: ${quote(messageOf(error))} If this keeps happening, look at the server's log.`,
});

export const notAnApi = ({ address, setting }: Endpoint): ModelFailure => ({
  kind: "fatal",
  message: `${address} answered with a web page, not as a model service. Check ${setting}, with its path (often /v1).`,
});
