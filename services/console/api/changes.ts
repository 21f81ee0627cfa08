import type { ChangesAsked } from "../../../packages/client/index.ts";
import { gateway } from "./gateway.ts";

const BINARY = "\nGIT binary patch\n";

/** The start of one file's patch, for reading. The rest is never fetched. */
export async function loadPatch(
  run: string,
  asked: ChangesAsked,
  maxBytes: number,
  signal: AbortSignal,
): Promise<{ text: string; isCut: boolean }> {
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  for await (const chunk of gateway(signal).patch(run, asked)) {
    text += decoder.decode(chunk.subarray(0, maxBytes - bytes), { stream: true });
    bytes += chunk.length;
    if (bytes > maxBytes) break;
  }
  if (!text.includes(BINARY)) return { text, isCut: bytes > maxBytes };
  return { text: `${text.slice(0, text.indexOf(BINARY))}\nBinary files differ\n`, isCut: false };
}
