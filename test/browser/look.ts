import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { expect } from "vitest";

/** With SCREENSHOTS set to a folder, every page is saved there. `rework-light.png` is the one in the docs. */
const FOLDER = process.env.SCREENSHOTS;

/** The parts that would scroll sideways or be cut off. Only the graph and tables are meant to scroll. */
const TOO_WIDE = `[...document.querySelectorAll("html, main, dialog, .side, .side-body, .sheet, .tabs, .timeline, .list")]
  .filter((part) => part.scrollWidth > part.clientWidth)
  .map((part) => part.className || part.tagName)`;

/** Checks that the page fits a wide and a narrow window, in both themes. */
export async function lookAt(page: Page, name: string): Promise<void> {
  for (const [look, colorScheme, width, height] of [
    ["light", "light", 1360, 860],
    ["dark", "dark", 1360, 860],
    ["narrow", "light", 360, 1500],
  ] as const) {
    await page.setViewportSize({ width, height });
    await page.emulateMedia({ colorScheme });
    await expect.poll(() => page.evaluate(TOO_WIDE), { message: `${name}, ${look}`, timeout: 10_000 }).toEqual([]);
    if (FOLDER) await sleep(200).then(() => page.screenshot({ path: join(FOLDER, `${name}-${look}.png`) }));
  }
  await page.setViewportSize({ width: 1360, height: 860 });
}
