import { CsvError, type Info, parse } from "csv-parse/sync";
import { z } from "zod";
import type { Problem } from "../../../packages/core/index.ts";
import { choices, quote } from "../../../packages/core/text.ts";
import { SourceDocument } from "../../../packages/teams/document.ts";
import { checkShape, keyOf } from "../../../packages/teams/shape.ts";
import { Case, CasesFile, Expectation } from "../../../schemas/cases.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { Json, parseJson } from "../../../schemas/json.ts";

/** A column's place in a case, such as `expect`, `calls`, `refund`. */
type Keys = readonly string[];

interface Row {
  readonly line: number;
  readonly cells: readonly string[];
}

/** The first line with the column `name`. What stands beside that parts the cells. */
const HEADER = /^(?:.*?([,;\t|]))?[^\S\t\n]*"?[^\S\t\n]*name[^\S\t\n]*"?[^\S\t\n]*(?:([,;\t|])|$)/im;
const EXPECTED = Object.keys(Expectation.shape);
const COLUMNS = [...Object.keys(Case.shape), ...EXPECTED.map((key) => `expect.${key}`)];
const LISTS = ["constraints", "live", "expect.contains"];
/** The columns that hold YAML. */
const SHAPES: Readonly<Record<string, z.ZodType>> = {
  context: Case.shape.context,
  tools: Case.shape.tools,
  sent: Case.shape.sent,
  expect: Expectation,
  "expect.calls": Expectation.shape.calls,
  "expect.check": Expectation.shape.check,
};
/** A longer number would be rounded, so it stays text. */
const PLAIN_VALUE = /^(true|false|null|-?(0|[1-9]\d{0,14})(\.\d+)?)$/i;
/** Each of their keys may have a column of its own. */
const RECORDS = ["context", "tools", "sent", "expect.calls"];

/** A CSV file with a case in each row, and a case's keys as its columns. */
export class CasesTable {
  readonly #file: string;
  readonly #header: Row;
  readonly #rows: readonly Row[];

  constructor(text: string, file: string) {
    this.#file = file;
    const [header, ...rows] = this.#split(text);
    if (!header || rows.length === 0) throw this.#errorAt(header?.line ?? 1, "The table has no cases.");
    this.#header = header;
    this.#rows = rows;
  }

  read(): CasesFile {
    const columns = this.#columns();
    const checked = checkShape(CasesFile, { cases: this.#rows.map((row) => this.#caseOf(row, columns)) });
    if ("problems" in checked) throw this.error(checked.problems);
    return checked.value;
  }

  error(problems: readonly Problem[]): ArtelError {
    const lines = problems.map(({ path: [, index, ...keys], message }) => {
      const { line } = this.#rows[Number(index)] ?? this.#header;
      return `${this.#file}:${line}: ${keys.length > 0 ? `${keyOf(keys)}: ` : ""}${message}`;
    });
    return mistake(lines.join("\n"));
  }

  #errorAt(line: number, message: string): ArtelError {
    return mistake(`${this.#file}:${line}: ${message}`);
  }

  #split(text: string): Row[] {
    const header = HEADER.exec(text);
    if (!header)
      throw this.#errorAt(
        1,
        `No row names the columns, with "name" among them. Begin with one such as "name,request,expect.contains".`,
      );
    const titleLines = text.slice(0, header.index).split("\n").length - 1;
    const options = {
      delimiter: header[1] ?? header[2] ?? ",",
      info: true,
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
    };
    try {
      const records = parse(text.slice(header.index), options) as unknown as { record: string[]; info: Info }[];
      return records.map(({ record, info }) => ({
        line: titleLines + info.lines - (record.join("").split("\n").length - 1),
        cells: record.map((cell) => cell.trim()),
      }));
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      const remedy = "A cell that starts with a quote must end with one, and each quote inside it is doubled.";
      throw this.#errorAt(titleLines + Number(error.lines), `By this line a quote is amiss. ${remedy}`);
    }
  }

  /** A column with no heading has no keys. */
  #columns(): Keys[] {
    const { line, cells } = this.#header;
    const columns = cells.map((heading) => {
      const keys = heading === "" ? [] : keysOf(heading);
      if (keys) return keys;
      throw this.#errorAt(line, `Unknown column ${quote(heading)}. ${choices(heading, COLUMNS)}`);
    });
    for (const [index, keys] of columns.entries()) {
      const holdsIt = (outer: Keys, at: number): boolean =>
        at !== index && outer.length > 0 && outer.every((key, depth) => key === keys[depth]);
      const other = cells[columns.findIndex(holdsIt)];
      if (other !== undefined)
        throw this.#errorAt(line, `The column ${quote(other)} already gives ${quote(keys.join("."))}. Keep one.`);
    }
    return columns;
  }

  #caseOf({ line, cells }: Row, columns: readonly Keys[]): object {
    // Cells that have slipped could drop an expectation in silence.
    if (cells.length !== columns.length)
      throw this.#errorAt(
        line,
        `The row has ${cells.length} cells, and the header has ${columns.length}. Give each column a cell, and quote those that hold a separator or a line break.`,
      );
    const given: Record<string, unknown> = Object.create(null);
    for (const [index, cell] of cells.entries()) {
      if (cell === "") continue;
      const keys = columns[index] ?? [];
      const last = keys.at(-1);
      if (last === undefined) throw this.#errorAt(line, `${quote(cell)} is in a column with no heading.`);
      let holder = given;
      for (const key of keys.slice(0, -1)) {
        holder[key] ??= Object.create(null);
        holder = holder[key] as Record<string, unknown>;
      }
      holder[last] = readCell(cell, keys, `${this.#file}:${line}: ${keys.join(".")}`);
    }
    return structuredClone(given);
  }
}

const mistake = (problem: string): ArtelError =>
  new ArtelError("invalid_request", problem, "Mend the file, and try again.");

/** Capitals do not count, and `expect.` may be left out. */
function keysOf(heading: string): Keys | undefined {
  for (const written of [heading, `expect.${heading}`]) {
    const column = COLUMNS.find((each) => each.toLowerCase() === written.toLowerCase());
    if (column) return column.split(".");
    const record = RECORDS.find((each) => written.toLowerCase().startsWith(`${each}.`));
    if (record) return [...record.split("."), written.slice(record.length + 1)];
  }
  return undefined;
}

/** Text stays as it was written. `place` names the cell in errors. */
function readCell(cell: string, keys: Keys, place: string): unknown {
  const column = keys.join(".");
  const asYaml = (shape: z.ZodType): unknown => new SourceDocument(cell, place, "invalid_request").parse(shape);
  const isBracketed = /^(\[.*\]|\{.*\})$/s.test(cell);
  const shape = SHAPES[column];
  if (shape) return asYaml(shape);
  if (LISTS.includes(column)) return isBracketed && cell.startsWith("[") ? asYaml(z.array(z.string())) : [cell];
  if (column === "expect.maxTokens" || column.startsWith("expect.calls.")) {
    // In many countries "20.000" is twenty thousand.
    if (/^\d+(\.0)?$/.test(cell)) return Number(cell);
    throw mistake(`${place}: Expected a whole number in plain digits, but found ${quote(cell)}.`);
  }
  if (column === "replies" && isBracketed) return asYaml(Case.shape.replies);
  if (keys[0] === "sent" && isBracketed) return asYaml(Json);
  if (keys[0] === "sent" && PLAIN_VALUE.test(cell)) return JSON.parse(cell.toLowerCase());
  return keys[0] === "tools" && isBracketed ? (parseJson(cell) ?? cell) : cell;
}
