import type { ReactNode } from "react";
import { plural } from "../format.ts";
import { Problem } from "./states.tsx";

/** Says why a team is missing from a list. */
export function TeamProblems({ problems = [] }: { readonly problems: readonly string[] | undefined }): ReactNode {
  if (problems.length === 0) return null;
  const heading = `${plural(problems.length, "team file")} on the server cannot be used:`;
  return <Problem text={[heading, ...problems].join("\n")} />;
}
