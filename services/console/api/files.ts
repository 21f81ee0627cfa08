import { gateway } from "./gateway.ts";

/** A file or folder of a run's workspace, by the names that lead to it. */
export interface Place {
  readonly run: string;
  readonly names: readonly string[];
}

/** Null if the file is no text, or is longer than `maxBytes`. It may have grown since it was listed. */
export async function loadText({ run, names }: Place, maxBytes: number, signal: AbortSignal): Promise<string | null> {
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  for await (const chunk of gateway(signal).file(run, names)) {
    bytes += chunk.length;
    if (bytes > maxBytes || chunk.includes(0)) return null;
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

/** A plain link could not send the token. */
export async function save(chunks: AsyncIterable<Uint8Array>, name: string | undefined): Promise<void> {
  // A browser can keep blobs on disk, so a huge file need not fit in memory.
  const parts: Blob[] = [];
  for await (const chunk of chunks) parts.push(new Blob([chunk.slice()]));
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export const download = ({ run, names }: Place): Promise<void> => save(gateway().file(run, names), names.at(-1));
