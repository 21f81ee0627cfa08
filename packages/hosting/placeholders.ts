// A team's `redact` may number its placeholders, so that the same words come out differently each time.

/** Gives the same words, redacted afresh. */
type Redacted = () => string;

/** The numbers are at the odd places. */
const partsOf = (text: string): string[] => text.split(/(\d+)/);

/** A number that changes from one time to the next is a placeholder's, and is undefined here. */
function patternOf(redacted: Redacted): (string | undefined)[] {
  const first = partsOf(redacted());
  const second = partsOf(redacted());
  if (first.length !== second.length) return first;
  return first.map((part, index) => (index % 2 === 1 && part !== second[index] ? undefined : part));
}

export const withoutNumbering = (redacted: Redacted): string =>
  patternOf(redacted)
    .map((part) => part ?? "#")
    .join("");

export function isSameButForNumbering(recorded: string, redacted: Redacted): boolean {
  const parts = partsOf(recorded);
  const pattern = patternOf(redacted);
  return parts.length === pattern.length && pattern.every((part, index) => part === undefined || part === parts[index]);
}
