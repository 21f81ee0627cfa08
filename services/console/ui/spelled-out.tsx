import type { ReactNode } from "react";
import { DISGUISING, undisguised } from "../../../packages/core/disguises.ts";

const HIDDEN = new RegExp(`((?:${DISGUISING.source})+)`, "u");

/** Shows what cannot be seen as escapes, marked so that they differ from escapes that the text itself has. */
export function spelledOut(text: string): ReactNode {
  return [...text.split(HIDDEN).entries()].map(([place, part]) =>
    place % 2 === 0 ? (
      part
    ) : (
      <mark key={place} className="unseen" title="A character that cannot be seen">
        {undisguised(part)}
      </mark>
    ),
  );
}
