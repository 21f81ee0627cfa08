import {
  Composer,
  CST,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  Parser,
  visit,
} from "yaml";
import type { z } from "zod";
import { CAPS } from "../../schemas/caps.ts";
import { ArtelError, type ErrorCode, messageOf } from "../../schemas/errors.ts";
import type { Means } from "../../schemas/means.ts";
import type { Problem } from "../core/index.ts";
import { excerpt, quote } from "../core/text.ts";
import { checkShape, keyOf, pathsWantingText, TOO_DEEP } from "./shape.ts";

const MAX_KEY_CHARS = 200;
/** One that is indented further down belongs to a text, such as a role's instructions. */
const FENCE = /(?:^\s*|\n)(```|~~~)/;

/** A YAML or JSON file that remembers where each of its values was written. */
export class SourceDocument {
  readonly #file: string;
  readonly #code: ErrorCode;
  readonly #lines = new LineCounter();
  readonly #yaml: Document;

  /** `file` is what errors call it. Throws if `text` is not well formed. */
  constructor(text: string, file: string, code: ErrorCode) {
    this.#file = file;
    this.#code = code;
    // The library's own check for repeated keys takes quadratic time.
    const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: "error" });
    const [first, second] = composer.compose(this.#tokens(text), true, text.length);
    if (!first?.contents) this.#failAt(0, "The file is empty.");
    this.#yaml = first;
    const [mistake] = [...first.errors, ...first.warnings];
    const fence = mistake || isScalar(first.contents) ? FENCE.exec(text) : null;
    if (fence) {
      const [found, mark = ""] = fence;
      const remedy = "Keep only what is between the fences, or indent them if they belong to a text.";
      this.#failAt(
        fence.index + found.length - mark.length,
        `This line is a Markdown code fence (${mark}), which is not YAML or JSON. ${remedy}`,
      );
    }
    if (mistake) {
      const line = text.split("\n")[this.#lines.linePos(mistake.pos[0]).line - 1];
      const cause = line?.includes("\u00a0") ? "The line has a no-break space" : excerpt(mistake.message, 300);
      this.#failAt(mistake.pos[0], `This is not valid YAML or JSON. ${cause}.`);
    }
    if (second) this.#failAt(second.range[0], 'A file holds one document. Remove this "---".');
    this.#checkNodes();
  }

  /** Where the schema wants text, `8080`, `1.10` and `true` are taken as the text that was written. */
  parse<Schema extends z.ZodType>(schema: Schema): z.output<Schema> {
    let checked = checkShape(schema, this.#value());
    if ("problems" in checked && this.#takeAsText(schema)) checked = checkShape(schema, this.#value());
    if ("problems" in checked) throw this.error(checked.problems);
    return checked.value;
  }

  /** `FILE:LINE:COLUMN: KEY: MESSAGE`, a form that editors can jump to. */
  describe({ path, message }: Problem): string {
    const key = path.length > 0 ? `${excerpt(keyOf(path), MAX_KEY_CHARS)}: ` : "";
    return `${this.#place(this.#find(path).offset)}: ${key}${message}`;
  }

  error(problems: readonly Problem[]): ArtelError {
    const inOrder = problems.toSorted((a, b) => this.#find(a.path).offset - this.#find(b.path).offset);
    const lines = new Set(inOrder.map((problem) => this.describe(problem)));
    const first = problems.find(({ means }) => means)?.means;
    return this.#error([...lines].join("\n"), first && [first]);
  }

  #error(problem: string, means?: readonly Means[]): ArtelError {
    return new ArtelError(this.#code, problem, "Mend the file, and try again.", { means });
  }

  #place(offset: number): string {
    const { line, col } = this.#lines.linePos(offset);
    return `${this.#file}:${Math.max(line, 1)}:${col}`;
  }

  #failAt(offset: number | undefined, message: string): never {
    throw this.#error(`${this.#place(offset ?? 0)}: ${message}`);
  }

  /** Stops at the first level too many, since composing millions of them would take seconds and then the stack. */
  *#tokens(text: string): Generator<CST.Token> {
    const parser = new Parser(this.#lines.addNewLine);
    this.#lines.addNewLine(0);
    for (const lexeme of new Lexer().lex(text)) {
      for (const token of parser.next(lexeme)) {
        yield token;
        // Only the first mistake is reported, and each further one would cost a stack trace.
        if (token.type === "error") return;
      }
      // The lexer's mark for a bracket that was never closed.
      if (lexeme === CST.FLOW_END) break;
      // Beside the collections, the stack holds the document and the scalar being read.
      if (parser.stack.length > CAPS.nestingLevels + 2) this.#failAt(parser.offset, TOO_DEEP);
    }
    yield* parser.end();
  }

  #checkNodes(): void {
    let aliases = 0;
    visit(this.#yaml, {
      Node: (_, node) => {
        const fail = (message: string, at: Node = node): never => this.#failAt(at.range?.[0], message);
        if (isAlias(node)) {
          aliases++;
          if (aliases > CAPS.yamlAliases) fail(`A file can have at most ${CAPS.yamlAliases} aliases.`);
          if (!node.resolve(this.#yaml))
            fail(`No anchor is named ${quote(node.source)}. Quote text that starts with "*".`);
        }
        const seen = new Set<string>();
        for (const { key } of isMap(node) ? node.items : []) {
          if (!isScalar(key)) fail('A key must be plain text. Quote text that starts with "{" or "[".');
          else if (seen.has(String(key.value))) fail(`The key ${quote(String(key.value))} is given twice.`, key);
          else if (typeof key.value !== "symbol") seen.add(String(key.value));
        }
      },
    });
  }

  #value(): unknown {
    try {
      // Bounds aliases of aliases, whose expansion multiplies.
      return this.#yaml.toJS({ maxAliasCount: CAPS.yamlAliases + 1 });
    } catch (error) {
      return this.#failAt(0, `Its aliases cannot be expanded (${messageOf(error)}). Write the values out.`);
    }
  }

  #takeAsText(schema: z.ZodType): boolean {
    let hasChanged = false;
    for (const path of pathsWantingText(schema.safeParse(this.#value()).error?.issues ?? [])) {
      const { node } = this.#find(path);
      if (!isScalar(node) || !node.source) continue;
      // `key: null` means that there is no value, and is not the word.
      if (node.value === null && typeof path.at(-1) !== "number") continue;
      node.value = node.source;
      hasChanged = true;
    }
    return hasChanged;
  }

  /** The node at `path`. Where there is none, `offset` is that of the nearest one that holds it. */
  #find(path: Problem["path"]): { node: unknown; offset: number } {
    let node: unknown = this.#yaml.contents;
    let offset = this.#yaml.contents?.range?.[0] ?? 0;
    for (const key of path) {
      const entry = this.#entry(node, key);
      if (!entry) return { node: undefined, offset };
      offset = (entry.start as Node | null)?.range?.[0] ?? offset;
      node = entry.value;
    }
    return { node: isAlias(node) ? node.resolve(this.#yaml) : node, offset };
  }

  #entry(holder: unknown, key: string | number): { start: unknown; value: unknown } | undefined {
    const node = isAlias(holder) ? holder.resolve(this.#yaml) : holder;
    if (isSeq(node)) return { start: node.items[Number(key)], value: node.items[Number(key)] };
    if (!isMap(node)) return undefined;
    const keyIs = (test: (value: unknown) => boolean) =>
      node.items.find((pair) => isScalar(pair.key) && test(pair.key.value));
    const pair = keyIs((value) => String(value) === key);
    if (pair) return { start: pair.key, value: pair.value };
    const merged = keyIs((value) => typeof value === "symbol")?.value;
    return (isSeq(merged) ? merged.items : [merged]).map((each) => this.#entry(each, key)).find(Boolean);
  }
}
