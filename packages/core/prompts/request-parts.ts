/** A paragraph, a list item, a heading or a block of code. */
interface Part {
  readonly kind: "prose" | "item" | "heading" | "code";
  readonly lines: string[];
}

/** What a template's heading says of the text under it. */
type Section = "setting" | "logs" | "story" | "wish" | "open";

const LIST_ITEM = /^\s*(?:[-*+•]|\d+[.)])\s+/;
const FENCE = /^\s*(?:```|~~~)/;
const HEADING = /^\s*(?:#{1,6}\s+\S.*|(\*\*|__)[^*_]+\1:?\s*)$/;
/** A template's hints, rules and folds. */
const MARKUP = /^\s*(?:([-=*_])\1{2,}|<\/?details>|(?:<details>)?<summary>.*<\/summary>)\s*$/;

const named = (names: string): RegExp => new RegExp(`^(?:${names})$`, "i");
const SECTIONS: readonly (readonly [Section, RegExp])[] = [
  [
    "setting",
    named(
      "(?:your |my )?(?:environment|env|system|platform|os|operating system|desktop|smartphone|browsers?|(?:\\S+ )?versions?)(?: info(?:rmation)?| details)?|used package manager|screenshots?|validations?|code of conduct",
    ),
  ],
  [
    "logs",
    named(
      "(?:relevant |error |console |debug )?(?:logs?|log output|stack ?trace|traceback|backtrace)|error(?: messages?| output)?",
    ),
  ],
  [
    "story",
    named(
      "(?:steps |how )?to reproduce(?: the \\w+)?|(?:minimal )?repro(?:duction)?(?: steps)?|(?:actual|current|observed)(?: behaviou?r| results?| output)?",
    ),
  ],
  [
    "wish",
    named(
      "(?:expected|desired)(?: behaviou?r| results?| output)?|what (?:did you expect|is (?:the )?expected).*|describe the (?:solution|feature).*|(?:proposed|possible|suggested) (?:solution|fix)|acceptance criteria|requirements",
    ),
  ],
  [
    "open",
    named(
      "(?:bug |problem |issue )?description|describe (?:the|your|alternatives) .*|summary|bug(?: report)?|feature request|problem|motivation|background|(?:additional )?(?:context|information|info|notes)|what (?:happened|did you .*|is (?:the )?actual.*)|checklist|is your feature request .*|anything else",
    ),
  ],
];

/** Whatever has one of these words is kept, wherever it stands. */
const ASKS =
  /\b(?:must|shall|should|needs?|please|ha(?:s|ve) to|do not|don['’]t|never|keep|ensure|make sure|require[sd]?|expect(?:ed|s)?|want|also|fix|supports?)\b/i;
const COURTESY =
  /^(?:(?:hi|hello|hey)(?: there| all| team| folks| everyone)?|(?:many )?(?:thanks|thank you|thx)(?: a lot| so much| very much)?(?: in advance| again| for (?:the|this|your|all|looking|reading|maintaining)\b[\w ]{0,40})?|cheers|(?:best|kind) regards|_?no response_?|n\/a)[^\p{L}\p{N}]*$/iu;
const TICKED = /^\[[ x]\] I(?:['’]ve| have| am| agree| searched| checked| read| confirm)\b/i;
const PICTURE = /^(?:!\[[^\]]*\]\([^)]*\)|<img [^>]*>)$/;
const FACT = /^[\w .()/-]{1,30}:\s+\S.{0,80}$/;
const OF_MACHINE =
  /^(?:os|operating system|platform|browser|device|(?:[\w.-]+ )?version|node(?:\.?js)?|npm|python)\s*:/i;
const OS = /^(?:os|operating system)\s*:/i;
const LOG_LINE =
  /^\s*(?:at .*:\d+|Traceback \(|File ".*", line \d|[\w.]*(?:Error|Exception)(?: \[\w+\])?: |panic: |npm (?:ERR!|error) |\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|\[?(?:ERROR|WARN|INFO|DEBUG|FATAL)\b)/;

const plain = (line: string): string => line.replace(/^\s*#+\s|\*\*|__/g, "").trim();
const textOf = ({ lines }: Part): string => lines.join("\n").trim();

function sectionOf(line: string): Section | undefined {
  const name = plain(line)
    .replace(/^\P{L}+/u, "")
    .replace(/ ?\(.*\)|[:?.]$/g, "");
  return SECTIONS.find(([, names]) => names.test(name))?.[0];
}

function partsOf(request: string): Part[] {
  const parts: Part[] = [];
  let open: Part | undefined;
  let inComment = false;
  for (const line of request.split(/\r\n|\r|\n/)) {
    if (open?.kind === "code") {
      open.lines.push(line);
      if (FENCE.test(line)) open = undefined;
    } else if (
      inComment ||
      (line.trimStart().startsWith("<!--") && !/-->\s*\S/.test(line) && request.includes("-->"))
    ) {
      inComment = !line.includes("-->");
    } else if (line.trim() === "" || MARKUP.test(line)) {
      open = undefined;
    } else if (HEADING.test(line) || (!open && line.trimEnd().endsWith(":") && sectionOf(line))) {
      parts.push({ kind: "heading", lines: [line] });
      open = undefined;
    } else if (open && !FENCE.test(line) && !LIST_ITEM.test(line)) {
      open.lines.push(line);
    } else {
      const kind = FENCE.test(line) ? "code" : LIST_ITEM.test(line) ? "item" : "prose";
      open = { kind, lines: [line.replace(LIST_ITEM, "")] };
      parts.push(open);
    }
  }
  return parts;
}

const isLog = ({ lines }: Part): boolean => lines.some((line) => LOG_LINE.test(line));

/** A version or a name, and no sentence. */
const isLabel = (line: string): boolean => /\d/.test(line) && line.split(/\s+/).length <= 4 && !/[.!]$/.test(line);

/** `isReport`: the request follows a template, or names an operating system as reports do. */
function informs(line: string, section: Section, isReport: boolean, isProse: boolean): boolean {
  const text = plain(line);
  if (COURTESY.test(text) || PICTURE.test(text) || TICKED.test(text)) return true;
  if (ASKS.test(text) && !/^\s+at |^[\w.]*(?:Error|Exception): /.test(line)) return false;
  if (section === "setting") return FACT.test(text) || isLabel(text) || !text.includes(" ");
  if (!isReport) return false;
  if (section === "wish") return isProse && OF_MACHINE.test(text) && FACT.test(text);
  return LOG_LINE.test(line) || (OF_MACHINE.test(text) && FACT.test(text));
}

/**
 * The paragraphs and list items of a request, less what surely asks for nothing. A wrong guess the other way would let
 * a requirement go unchecked, so whatever is in doubt stays.
 */
export function askingParts(request: string): string[] {
  const parts = partsOf(request);
  const isReport = parts.some(({ kind, lines }) =>
    lines.some((line) =>
      kind === "heading" ? (sectionOf(line) ?? "wish") !== "wish" : kind !== "code" && OS.test(plain(line)),
    ),
  );
  const kept: string[] = [];
  let section: Section = "open";
  /** The list or the code that follows is what a sentence such as "Make an image with:" asks for. */
  let isLedIn = false;
  let followsKept = false;
  for (const part of parts) {
    const text = textOf(part);
    if (part.kind === "heading") {
      const known = sectionOf(text);
      section = known ?? "open";
      // Any other heading may be the title, which says what is wanted.
      if (!known) kept.push(plain(text));
      isLedIn = false;
      followsKept = !known;
    } else if (part.kind === "code") {
      const isWanted = isLedIn ? !isLog(part) || ASKS.test(kept.at(-1) ?? "") : section === "open" && !isLog(part);
      if (isWanted || section === "wish") kept.push(followsKept ? `${kept.pop()}\n${text}` : text);
      isLedIn = false;
    } else {
      const isStep = part.kind === "item" && section === "story" && !ASKS.test(text);
      const isWhole: boolean = part.kind === "item" && isLedIn && section === "open";
      const lines: string[] = isWhole
        ? part.lines
        : part.lines.filter((line) => !informs(line, section, isReport, part.kind === "prose"));
      followsKept = lines.length > 0 && !isStep;
      if (followsKept) kept.push(lines.join("\n").trim());
      if (part.kind === "prose") isLedIn = followsKept && text.endsWith(":");
    }
  }
  return kept.length > 0 ? kept : [request.trim()].filter(Boolean);
}
