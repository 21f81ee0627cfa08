import { lstat, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { FileContent } from "../../../schemas/types.ts";
import { badField } from "../failures.ts";
import { namesIn } from "./paths.ts";

/** A file that a request brings. */
export interface Upload {
  readonly field: string;
  /** From the top of the workspace, with `/` between its names. */
  readonly path: string;
  readonly content: FileContent;
}

export const uploadsIn = (files: Readonly<Record<string, FileContent>>): Upload[] =>
  Object.entries(files).map(([written, content]) => {
    const field = `files.${written}`;
    return { field, path: namesIn(written, field).join("/"), content };
  });

/** Never writes over a file, or through a link. No one else knows of `folder` yet. */
export async function writeUpload(folder: string, { field, path, content }: Upload): Promise<void> {
  const names = path.split("/");
  let target = folder;
  for (const [index, name] of names.entries()) {
    target = join(target, name);
    const isLast = index === names.length - 1;
    const stats = await lstat(target).catch(() => undefined);
    if (stats && (isLast || !stats.isDirectory())) {
      const fault = `${JSON.stringify(name)} is ${isLast ? "there already" : "not a folder"}`;
      throw badField(field, fault, "Choose a path that clashes with no other file of the request or the team.");
    }
    if (!stats && !isLast) await mkdir(target);
  }
  const bytes = typeof content === "string" ? content : Buffer.from(content.base64, "base64");
  await writeFile(target, bytes, { flag: "wx", flush: true });
}
