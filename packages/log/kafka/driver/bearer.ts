import type { SASLOptions } from "kafkajs";
import { ArtelError } from "../../../../schemas/errors.ts";

const SEPARATOR = "\x01";
const LENGTH_BYTES = 4;

interface Exchange {
  saslAuthenticate(step: {
    request: { encode(): Buffer };
    response: { decode(reply: Buffer): string; parse(reply: string): string };
  }): Promise<string>;
}

function withLength(text: string): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(LENGTH_BYTES), Buffer.from(text)]);
  bytes.writeInt32BE(bytes.length - LENGTH_BYTES);
  return bytes;
}

/** OAUTHBEARER (RFC 7628). kafkajs's own does not read the reply, and so takes a refusal for success. */
export function bearerSasl(readToken: () => string, extensions: readonly string[]): SASLOptions {
  const authenticationProvider = ({ saslAuthenticate }: Exchange): { authenticate(): Promise<void> } => ({
    async authenticate() {
      const message = ["n,,", `auth=Bearer ${readToken()}`, ...extensions, "", ""].join(SEPARATOR);
      const refusal = await saslAuthenticate({
        request: { encode: () => withLength(message) },
        response: { decode: (reply) => reply.subarray(LENGTH_BYTES).toString(), parse: (reply) => reply },
      });
      if (refusal)
        throw new ArtelError(
          "invalid_request",
          `SASL OAUTHBEARER authentication failed: ${refusal}.`,
          "Put a token that the brokers accept into the file in ARTEL_KAFKA_TOKEN_FILE.",
        );
    },
  });
  return { mechanism: "oauthbearer", authenticationProvider } as unknown as SASLOptions;
}
