const FENCE = /^[ \t>]*(`{3,}|~{3,})(?!.*`)/;
const CODE_OR_COMMENT = /(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|<!--[\s\S]*?(?:-->|$)/g;
/** An address such as `team@example.com` has a letter before its sign. */
const MENTION = /(?<=^|[\s([*_"'\u201c\u2018])@((?:\\ |\S)+)/g;
/** What a sentence or a link's anchor adds to a path. */
const AFTER_PATH = /(?:#.*|\]\(.*|[.,;:!?)\]*_"'\u201d\u2019]{1,8})$/;

function withoutCodeBlocks(text: string): string {
  const prose: string[] = [];
  let open: string | undefined;
  for (const line of text.split("\n")) {
    const fence = FENCE.exec(line)?.[1];
    if (open === undefined && fence === undefined) prose.push(line);
    else if (open === undefined) open = fence;
    else if (fence?.startsWith(open)) open = undefined;
  }
  return prose.join("\n");
}

/** The paths that Markdown names as `@path`, outside its code and comments. */
export function importsIn(text: string): string[] {
  const prose = withoutCodeBlocks(text).replace(CODE_OR_COMMENT, " ");
  const paths = [...prose.matchAll(MENTION)].map(([, written = ""]) => written.replace(AFTER_PATH, ""));
  return [...new Set(paths.filter(Boolean).map((path) => path.replaceAll("\\ ", " ")))];
}
