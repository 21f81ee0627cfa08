import type { Colleagues, Folder } from "../../../schemas/types.ts";
import { section } from "./notes.ts";

/** A file's name may hold anything, and must not pass for a line of the prompt. */
const shown = (name: string): string =>
  /^[^\p{C}<>,"]+$/u.test(name) ? name : JSON.stringify(name).replaceAll("<", "\\u003c");

function listed({ names, count }: Folder["top"]): string {
  const more = count > names.length ? [`and ${count - names.length} more`] : [];
  return [...names.map(shown), ...more].join(", ") || "nothing";
}

export function folderNote(
  { path, branch, uncommitted, top }: Folder,
  subfolder: string | undefined,
  sandbox: string | false,
): string {
  const lines = [
    path !== undefined && `Path: ${shown(path)}`,
    subfolder !== undefined && `The user wrote the brief in the subfolder ${shown(subfolder)}`,
    branch !== undefined && `Branch: ${shown(branch)}`,
    uncommitted !== undefined && `Uncommitted: ${listed(uncommitted)}`,
    `At the top: ${listed(top)}`,
    sandbox,
  ];
  return section("folder", lines.filter(Boolean).join("\n"));
}

/** A request without it is the same request, made in another place. */
export const withoutFolderNote = (text: string): string => text.replace(/<folder>\n[^<]*\n<\/folder>/, "");

const JUDGES = { reviewer: "a reviewer", person: "a person", verifier: "a verifier of the brief's requirements" };

export function colleaguesNote({ judges, askable }: Colleagues): string | false {
  const named = judges?.map(({ is, command }) => (is === "check" ? `the check \`${command}\`` : JUDGES[is]));
  const lines = [
    named && `When you end, these judge your work and can send it back: ${[...new Set(named)].join(", ")}.`,
    askable && `So far, ask_agent reaches: ${askable.join(", ")}.`,
  ];
  return lines.filter(Boolean).join("\n") || false;
}
