import type { Playbook, PlaybookStep } from "../../schemas/types.ts";
import { touchesWorkspace } from "../core/toolset/builtins.ts";

const MAX_ID_CHARS = 48;

interface Section {
  /** 0 for the text above the first heading. */
  readonly level: number;
  readonly title: string;
  readonly line: number;
  readonly body: Line[];
}

interface Line {
  readonly text: string;
  readonly isCode: boolean;
}

export interface Draft extends Playbook {
  /** The line of each step's heading. */
  readonly lines: readonly number[];
}

const FRONT_MATTER = /^---\n[\s\S]*?\n---[ \t]*(?:\n|$)/;
const HEADING = /^ {0,3}(#{1,6})[ \t]+(\S.*)$/;
const UNDERLINE = /^ {0,3}(?:(=+)|-{2,})[ \t]*$/;
const LIST_ITEM = /^(?:\s*(?:[-*+>|]|\d+[.)])\s| {4}|\t)/;
const LABELLED = /^(?:[-*+] )?[*_]{0,2}(tools|success|check)[*_]{0,2}:[*_]{0,2}[ \t]*([^\s*_].*)$/i;

function sectionsOf(markdown: string): Section[] {
  const blanked = markdown.replace(FRONT_MATTER, (matter) => matter.replace(/[^\n]/g, ""));
  let current: Section = { level: 0, title: "", line: 1, body: [] };
  const sections = [current];
  const open = (level: number, title: string, line: number): void => {
    current = { level, title: title.trim().replace(/ #+$/, "").trim(), line, body: [] };
    sections.push(current);
  };
  let closer: RegExp | undefined;
  for (const [index, text] of blanked.split("\n").entries()) {
    const fence = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(text)?.[1];
    const heading = HEADING.exec(text);
    const underline = UNDERLINE.exec(text);
    const earlier = current.body.at(-2);
    const above = current.body.at(-1);
    const isAboveAlone = above?.text.trim() && !above.isCode && !LIST_ITEM.test(above.text) && !earlier?.text.trim();
    if (closer) {
      if (closer.test(text)) closer = undefined;
      current.body.push({ text, isCode: true });
    } else if (fence || /^\s*<!--(?!.*-->)/.test(text)) {
      closer = fence ? new RegExp(`^\\s*${fence}+\\s*$`) : /-->/;
      current.body.push({ text, isCode: true });
    } else if (heading) open(heading[1]?.length ?? 1, heading[2] ?? "", index + 1);
    else if (underline && isAboveAlone) open(underline[1] ? 1 : 2, current.body.pop()?.text ?? "", index);
    else current.body.push({ text, isCode: false });
  }
  return sections;
}

const slugOf = (title: string): string =>
  [
    ...(title
      .normalize("NFC")
      .toLowerCase()
      .replace(/^(?:(?:step|шаг)\s+)?\d+[.):]\s+/, "")
      .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu)
      ?.join("-") ?? ""),
  ]
    .slice(0, MAX_ID_CHARS)
    .join("")
    .replace(/-$/, "");

const linesUnder = ({ level, title, body }: Section): Line[] => [
  { text: `${"#".repeat(level)} ${title}`, isCode: false },
  ...body,
];

function stepOf(id: string, goal: string, body: readonly Line[]): PlaybookStep {
  const actions: string[] = [];
  const success: string[] = [];
  const tools: string[] = [];
  let check: string | undefined;
  for (const { text, isCode } of body) {
    const [, written, value = ""] = (isCode ? undefined : LABELLED.exec(text.trimEnd())) ?? [];
    const label = written?.toLowerCase();
    const names = value
      .replace(/`|\.$/g, "")
      .split(",")
      .map((name) => name.trim());
    const areNames = names.every((name) => /^[\w.*-]+$/.test(name));
    if (label === "success") success.push(value);
    else if (label === "tools" && areNames) tools.push(...names);
    else if (label === "check" && areNames && names.length === 1 && !check) [check] = names;
    else {
      actions.push(text);
      tools.push(...[...text.matchAll(/`(\w+)`/g)].map(([, name = ""]) => name).filter(touchesWorkspace));
    }
  }
  const step = {
    id,
    goal,
    actions: actions.join("\n").trim(),
    tools: [...new Set(tools)],
    success: success.join("\n"),
  };
  return check === undefined ? step : { ...step, check };
}

/**
 * Makes a step of each heading below the title, or returns undefined if there is no heading. No text is dropped:
 * deeper headings stay in their step's actions, and what stands above the first step opens its actions.
 */
export function draftPlaybook(markdown: string, fileName: string): Draft | undefined {
  const [top, ...headed] = sectionsOf(markdown);
  const [first, ...rest] = headed;
  if (!first) return undefined;
  const title = rest.length > 0 && rest.every(({ level }) => level > first.level) ? first : undefined;
  const groups: { heading: Section; body: Line[] }[] = [];
  for (const section of title ? rest : headed) {
    const last = groups.at(-1);
    if (last && section.level > last.heading.level) last.body = last.body.concat(linesUnder(section));
    else
      groups.push({
        heading: section,
        body: last ? section.body : [top, title, section].flatMap((s) => s?.body ?? []),
      });
  }
  const taken = new Set<string>();
  const steps = groups.map(({ heading, body }, index) => {
    const slug = slugOf(heading.title) || "step";
    let id = slug;
    for (let count = index + 1; taken.has(id); count++) id = `${slug}-${count}`;
    taken.add(id);
    return stepOf(id, heading.title, body);
  });
  const name = [title?.title ?? "", fileName].map((text) => slugOf(text.replace(/\.\w+$/, ""))).find(Boolean);
  return { name: name ?? "playbook", steps, lines: groups.map(({ heading }) => heading.line) };
}
