import type { ReactNode } from "react";
import type { Context } from "../../../schemas/types.ts";
import { spelledOut } from "./spelled-out.tsx";

/** For whom a run acts, such as its tenant, as items of a list of facts. */
export function ContextFacts({ context = {} }: { readonly context: Context | undefined }): ReactNode {
  return Object.entries(context).map(([key, value]) => (
    <li key={key}>
      {key}=<bdi>{spelledOut(value)}</bdi>
    </li>
  ));
}

/** The same in one line, for a row of a table. */
export function ContextLine({ context = {} }: { readonly context: Context | undefined }): ReactNode {
  const text = Object.entries(context)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");
  return text && <div className="muted small clipped">{spelledOut(text)}</div>;
}
