import { request } from "./request.ts";

/** Null if the file is no text, or is longer than `maxBytes`. It may have grown since it was listed. */
export async function loadText(address: string, maxBytes: number, signal: AbortSignal): Promise<string | null> {
  const reader = (await request(address, { signal })).body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    bytes += chunk.value.length;
    if (bytes > maxBytes || chunk.value.includes(0)) {
      await reader?.cancel();
      return null;
    }
    text += decoder.decode(chunk.value, { stream: true });
  }
  return text + decoder.decode();
}

/** A plain link could not send the token. */
export async function download(address: string, name: string): Promise<void> {
  const bytes = await (await request(address)).blob();
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
