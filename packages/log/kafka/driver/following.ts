import { setTimeout as sleep } from "node:timers/promises";
import type { Link } from "./link.ts";
import { type Cursor, type FetchOptions, fetchPage, fetchPages, type Page } from "./reading.ts";

/** Shorter than a broker's patience with an idle connection. */
const WAIT_MS = 5000;
const RETRY_MS = 1000;

export interface FollowedCursor extends Cursor {
  readonly isCompacted?: boolean;
}

/** Only a fetch of the one partition tells a batch that compaction has emptied from a reply that was full. */
async function pastHollows(link: Link, cursor: FollowedCursor, page: Page): Promise<Page> {
  const isStuck = cursor.isCompacted && page.next === cursor.offset && page.next < page.end;
  return isStuck ? fetchPage(link, cursor, { isCompacted: true }) : page;
}

/** Reads partitions that have one leader, without end: a page of each, which may be empty. The first comes at once. */
export async function* followAll(
  link: Link,
  from: readonly FollowedCursor[],
  options: FetchOptions = {},
): AsyncGenerator<Page[], never> {
  let cursors = from;
  for (let waitMs = 0; ; waitMs = WAIT_MS) {
    const fetched = await fetchPages(link, cursors, { ...options, waitMs });
    const pages: Page[] = [];
    for (const [at, cursor] of cursors.entries()) pages.push(await pastHollows(link, cursor, fetched[at] as Page));
    cursors = cursors.map((cursor, at) => ({ ...cursor, offset: (pages[at] as Page).next }));
    yield pages;
  }
}

export async function* follow(link: Link, from: Cursor, options?: FetchOptions): AsyncGenerator<Page, void> {
  for await (const pages of followAll(link, [from], options)) yield* pages;
}

/** Does `work` again whenever it fails, until it is done or `signal` aborts. */
export async function keepTrying(
  work: () => Promise<unknown>,
  {
    signal,
    onError,
    retryMs = RETRY_MS,
  }: { signal: AbortSignal; onError?: (error: unknown) => void; retryMs?: number },
): Promise<void> {
  while (!signal.aborted) {
    try {
      await work();
      return;
    } catch (error) {
      if (!signal.aborted) onError?.(error);
      await sleep(retryMs, undefined, { signal }).catch(() => {});
    }
  }
}
