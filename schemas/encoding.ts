import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, unless a byte order mark says otherwise. */
export const encodingOf = (bytes: Uint8Array): string => getBOMEncoding(bytes) ?? "utf-8";
