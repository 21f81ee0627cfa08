/** Text that starts at a point. `y` grows upwards. */
interface Piece {
  readonly text: string;
  readonly x: number;
  readonly y: number;
}

/** A form's field or a comment, as PDF.js gives it. */
interface Annotation {
  readonly subtype: string;
  readonly rect: readonly [left: number, bottom: number, right: number, top: number];
  readonly contentsObj?: { readonly str: string };
  readonly fieldName?: string;
  readonly alternativeText?: string;
  readonly fieldValue?: string | readonly string[] | null;
  readonly options?: readonly { readonly exportValue: string; readonly displayValue: string }[];
  readonly checkBox?: boolean;
  readonly exportValue?: string;
  readonly radioButton?: boolean;
  readonly buttonValue?: string | null;
  readonly hidden?: boolean;
  readonly password?: boolean;
}

export interface PdfPage {
  readonly pieces: readonly Piece[];
  readonly annotations: readonly Annotation[];
}

export const NO_TEXT = "[No text: it may be a picture or a scan.]";
/** A label's baseline may lie this far below its field. */
const SLACK = 3;

function filledIn({ fieldValue, options, checkBox, exportValue, radioButton, buttonValue }: Annotation): string {
  if (checkBox || radioButton) {
    const own = checkBox ? exportValue : buttonValue;
    const isTicked = Boolean(fieldValue) && fieldValue !== "Off" && (!own || fieldValue === own);
    const state = isTicked ? "ticked" : "not ticked";
    return radioButton && own ? `${own}, ${state}` : state;
  }
  const shown = (value: string): string => options?.find((each) => each.exportValue === value)?.displayValue ?? value;
  return [fieldValue ?? []].flat().map(shown).join(", ");
}

/** Empty for one that shows a reader nothing. */
function noteOf(annotation: Annotation): string {
  const { subtype, contentsObj, fieldName, alternativeText, hidden, password } = annotation;
  // A pop-up repeats the comment that it belongs to.
  if (hidden || password || subtype === "Popup") return "";
  const isField = subtype === "Widget";
  const text = (isField ? filledIn(annotation) : (contentsObj?.str ?? "")).replace(/\r\n?/g, "\n").trim();
  const label = isField ? alternativeText || fieldName || "Field" : "Note";
  if (subtype === "StrikeOut") return `[Some of this line is struck out${text && `: ${text}`}]`;
  if (subtype === "Stamp") return `[Stamp${text ? `: ${text}` : ", whose words cannot be read"}]`;
  return text && `[${label}: ${text}]`;
}

/** The piece that it is read with: one of its own line, or else of the nearest line above it. */
function placeOf({ rect }: Annotation, pieces: readonly Piece[]): { piece: Piece | undefined; isAfter: boolean } {
  const [left, bottom, , top] = rect;
  const beside = pieces.filter(({ y }) => y >= bottom - SLACK && y < top).sort((a, b) => a.x - b.x);
  const label = beside.findLast(({ x }) => x <= left);
  if (beside.length > 0) return { piece: label ?? beside[0], isAfter: label !== undefined };
  const above = pieces.filter(({ y }) => y >= top).sort((a, b) => b.y - a.y || a.x - b.x);
  return {
    piece: above.findLast(({ x, y }) => y === above.at(-1)?.y && x <= left + SLACK) ?? above.at(-1),
    isAfter: true,
  };
}

/** A page's text, with what was written onto it. That stands at its place, since a field's name is often like "f1_07". */
export function filledText({ pieces, annotations }: PdfPage): string {
  const words = pieces.filter(({ text }) => text.trim() !== "");
  const texts = new Map<Piece | undefined, string>([
    [undefined, ""],
    ...pieces.map((piece) => [piece, piece.text] as const),
  ]);
  for (const annotation of annotations.toSorted((a, b) => b.rect[3] - a.rect[3] || a.rect[0] - b.rect[0])) {
    const note = noteOf(annotation);
    if (note === "") continue;
    const { piece, isAfter } = placeOf(annotation, words);
    const text = texts.get(piece) ?? "";
    if (!piece) texts.set(piece, `${text}${note}\n`);
    else texts.set(piece, isAfter ? text.replace(/\n?$/, (end) => ` ${note}${end}`) : `${note} ${text}`);
  }
  const whole = [...texts.values()].join("").trim();
  return whole !== "" && words.length === 0 ? `${NO_TEXT}\n${whole}` : whole;
}
