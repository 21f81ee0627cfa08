/**
 * A file's name as a person or a model types it. macOS stores "é" as two characters, and puts a narrow no-break space
 * into the names of screenshots.
 */
export const asTyped = (name: string): string =>
  name
    .replace(/\p{Cf}/gu, "")
    .replace(/\p{Zs}/gu, " ")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐‑–—−]/g, "-")
    .normalize();
