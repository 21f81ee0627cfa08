import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

// Any number of processes may store objects, or one may prune them. Each puts up a sign, and then looks for the others'.
// Signs are plain files, since workers share the store over a network, where locks cannot be trusted.

type Kind = "store" | "prune";

const POLL_MS = 25;
const SIGN_OF_LIFE_MS = 1000;
/** A sign that has not been touched for this long is a dead process's. */
const STALE_MS = 30_000;
/** A pruner keeps others waiting no longer than this before it has begun, and then lets them pass for as long. */
const TURN_MS = 1000;

interface Sign {
  sees(kind: Kind): boolean;
  takeDown(): void;
}

function touch(path: string): void {
  try {
    utimesSync(path, new Date(), new Date());
  } catch {
    // It was taken for stale while this process was frozen.
  }
}

function isFresh(path: string): boolean {
  const touchedMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Date.now() - touchedMs < STALE_MS) return true;
  rmSync(path, { force: true });
  return false;
}

function putUp(gitDir: string, kind: Kind): Sign {
  const folder = join(gitDir, "gate");
  const own = `${kind}-${randomUUID()}`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, own), "");
  const pulse = setInterval(() => touch(join(folder, own)), SIGN_OF_LIFE_MS).unref();
  return {
    sees: (other) =>
      readdirSync(folder).some((name) => name !== own && name.startsWith(other) && isFresh(join(folder, name))),
    takeDown() {
      clearInterval(pulse);
      rmSync(join(folder, own), { force: true });
    },
  };
}

export async function whileStoring<Result>(gitDir: string, work: () => Promise<Result>): Promise<Result> {
  for (; ; await sleep(POLL_MS)) {
    const sign = putUp(gitDir, "store");
    try {
      if (!sign.sees("prune")) return await work();
    } finally {
      sign.takeDown();
    }
  }
}

/** Gives up, with nothing done, if the store stays busy for longer than a dead process could make it seem. */
export async function whilePruning(gitDir: string, work: () => Promise<void>): Promise<void> {
  for (const endMs = Date.now() + 2 * STALE_MS; Date.now() < endMs; await sleep(Math.random() * TURN_MS)) {
    const sign = putUp(gitDir, "prune");
    try {
      if (sign.sees("prune")) continue;
      for (let waitedMs = 0; waitedMs < TURN_MS && sign.sees("store"); waitedMs += POLL_MS) await sleep(POLL_MS);
      if (!sign.sees("store")) return await work();
    } finally {
      sign.takeDown();
    }
  }
}
