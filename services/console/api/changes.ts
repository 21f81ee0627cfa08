import type { ChangesAsked } from "../../../packages/client/index.ts";
import { type DiffStart, readDiff } from "../model/diff-reading.ts";
import { save } from "./files.ts";
import { gateway } from "./gateway.ts";

/** The start of one file's diff. The rest is never fetched. */
export const loadDiff = (run: string, asked: ChangesAsked, size: number, signal: AbortSignal): Promise<DiffStart> =>
  readDiff(gateway(signal).diff(run, asked), size);

/** All of it, for `git apply`. */
export const downloadPatch = (run: string, asked: ChangesAsked): Promise<void> =>
  save(gateway().patch(run, asked), `${run}.patch`);
