import { createRequire } from "node:module";
import type * as Sniffer from "encoding-sniffer";

let sniffer: typeof Sniffer | undefined;

/** UTF-8, unless a byte order mark says otherwise. The library is loaded on need, since it has two dozen modules. */
export function encodingOf(start: Uint8Array): string {
  sniffer ??= createRequire(import.meta.url)("encoding-sniffer") as typeof Sniffer;
  return sniffer.getEncoding(start, { userEncoding: "utf-8" });
}
