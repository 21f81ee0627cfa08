import fc from "fast-check";
import { expect, test } from "vitest";
import { ArtelError } from "../../schemas/errors.ts";

/** FUZZ_SECONDS makes each property run for that long, on larger inputs. SEED repeats a failure. */
const fuzzMs = Number(process.env.FUZZ_SECONDS ?? 0) * 1000;
const seed = process.env.SEED ? Number(process.env.SEED) : fuzzMs > 0 ? Date.now() : 1;
/** A fuzzer's cap on the processor time of one case. */
const STALL_MS = 1000;

export function holds<Value>(name: string, inputs: fc.Arbitrary<Value>, check: (value: Value) => unknown, runs = 150) {
  test(name, { timeout: 2 * fuzzMs + 120_000 }, async () => {
    let cases = 0;
    const capped = async (value: Value) => {
      const before = process.cpuUsage();
      await check(value);
      cases++;
      if (fuzzMs > 0) expect(process.cpuUsage(before).user / 1000).toBeLessThan(STALL_MS);
    };
    const size = fuzzMs > 0 ? { numRuns: 1e9, interruptAfterTimeLimit: fuzzMs, endOnFailure: true } : { numRuns: runs };
    await fc.assert(fc.asyncProperty(inputs, capped), { seed, ...size });
    if (fuzzMs > 0) console.log(`${name}: ${cases} cases from seed ${seed}`);
  });
}

/** Text made of a parser's own tokens and of noise. Some pieces are repeated many times, to show up a slow pattern. */
export function soup(tokens: readonly string[]) {
  const token = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...tokens) },
    fc.string({ unit: "binary", maxLength: 4 }),
  );
  const piece = fc.array(token, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(""));
  const pumped = fc
    .tuple(piece, fc.constantFrom(300, fuzzMs > 0 ? 40_000 : 2000))
    .map(([text, times]) => text.repeat(times));
  return fc.array(fc.oneof({ weight: 12, arbitrary: piece }, pumped), { maxLength: 10 }).map((parts) => parts.join(""));
}

/** A sound text with a few stretches replaced. */
export const mutated = (texts: readonly string[], noise: fc.Arbitrary<string>) =>
  fc
    .tuple(fc.constantFrom(...texts), fc.array(fc.tuple(fc.nat(), fc.nat(30), noise), { minLength: 1, maxLength: 3 }))
    .map(([text, edits]) =>
      edits.reduce((now, [place, length, put]) => {
        const at = place % (now.length + 1);
        return now.slice(0, at) + put + now.slice(at + length);
      }, text),
    );

/** A value with one of its parts replaced, or with `undefined` removed. */
export function withPart(value: unknown, way: readonly number[], put: unknown): unknown {
  const [turn, ...rest] = way;
  const entries = typeof value === "object" && value ? Object.entries(value) : [];
  if (turn === undefined || entries.length === 0) return put;
  const changed = entries
    .map(([key, inner], index) => [key, index === turn % entries.length ? withPart(inner, rest, put) : inner])
    .filter(([, inner]) => inner !== undefined);
  return Array.isArray(value) ? changed.map(([, inner]) => inner) : Object.fromEntries(changed);
}

export const ways = fc.array(fc.nat(40), { minLength: 1, maxLength: 6 });
export const oddValues = fc.oneof(
  fc.constantFrom<unknown>(undefined, null, "", "__proto__", "constructor", -1, 0, 1e99, [], {}, [null]),
  fc.jsonValue({ maxDepth: 2 }),
);

/** Bad input is refused with a cause and a remedy, and never with another exception. */
export const acceptedOrExplained = (work: Promise<unknown>) =>
  work.catch((error) => {
    if (!(error instanceof ArtelError)) throw error;
    expect(error.remedy).not.toBe("");
  });
