import type { ChangeList } from "../../../schemas/api.ts";
import { getJson, queryOf, request, runPath } from "./request.ts";

const BINARY = "\nGIT binary patch\n";

export interface ChangesAsked {
  readonly step: string | undefined;
  readonly at: number | undefined;
  readonly path?: string;
}

const addressOf = (run: string, { step, at, path }: ChangesAsked, only: "files" | "patch"): string =>
  `${runPath(run, "changes")}?${queryOf({ step, at: at?.toString(), path, only })}`;

export const loadChangeList = (run: string, asked: ChangesAsked, signal: AbortSignal): Promise<ChangeList> =>
  getJson(addressOf(run, asked, "files"), signal);

/** The start of one file's patch, for reading. The rest is never fetched. */
export async function loadPatch(
  run: string,
  asked: ChangesAsked,
  maxBytes: number,
  signal: AbortSignal,
): Promise<{ text: string; isCut: boolean }> {
  const reader = (await request(addressOf(run, asked, "patch"), { signal })).body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  while (bytes <= maxBytes) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) break;
    text += decoder.decode(chunk.subarray(0, maxBytes - bytes), { stream: true });
    bytes += chunk.length;
  }
  await reader?.cancel();
  if (!text.includes(BINARY)) return { text, isCut: bytes > maxBytes };
  return { text: `${text.slice(0, text.indexOf(BINARY))}\nBinary files differ\n`, isCut: false };
}
