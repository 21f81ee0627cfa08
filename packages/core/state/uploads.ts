/** One spelling for all that some file system takes for the same path. */
export const foldPath = (path: string): string =>
  path
    .split(/[/\\]/)
    .filter((name) => name !== "" && name !== ".")
    .join("/")
    .normalize()
    .toLowerCase()
    .toUpperCase();

/** Whoever starts a run decides only the request, so such a file is never read as instructions, a skill or servers. */
export function isAmongUploads(uploads: readonly string[], path: string): boolean {
  const wanted = foldPath(path);
  return uploads.some((upload) => foldPath(upload) === wanted);
}
