import fc from "fast-check";
import { expect, test } from "vitest";
import { assign, type Candidate } from "./assignment.ts";

const PARTITIONS = Array.from({ length: 12 }, (_, partition) => partition);

/** Each partition is owned by one of the members, or by none. */
const groups = fc
  .tuple(
    fc.array(fc.boolean(), { minLength: 1, maxLength: 15 }),
    fc.array(fc.nat(15), { minLength: 12, maxLength: 12 }),
  )
  .map(([leaving, owners]): Candidate[] =>
    leaving.map((isLeaving, at) => ({
      member: `m${at}`,
      isLeaving,
      owned: PARTITIONS.filter((p) => owners[p] === at),
    })),
  );

const nextRound = (candidates: Candidate[]) => {
  const shares = assign(PARTITIONS, candidates);
  return candidates.map((candidate) => ({ ...candidate, owned: shares.get(candidate.member) ?? [] }));
};

test("no partition goes to one member while another holds it", () => {
  fc.assert(
    fc.property(groups, (candidates) => {
      for (const { member, owned } of nextRound(candidates))
        for (const other of candidates.filter((candidate) => candidate.member !== member))
          expect(owned.filter((partition) => other.owned.includes(partition))).toEqual([]);
    }),
  );
});

test("two rounds spread all partitions evenly over those who stay, and a third moves none", () => {
  fc.assert(
    fc.property(groups, (candidates) => {
      fc.pre(candidates.some(({ isLeaving }) => !isLeaving));
      const settled = nextRound(nextRound(candidates));
      const staying = settled.filter(({ isLeaving }) => !isLeaving);
      const sizes = staying.map(({ owned }) => owned.length);
      expect(staying.flatMap(({ owned }) => owned).sort((a, b) => a - b)).toEqual(PARTITIONS);
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
      expect(nextRound(settled)).toEqual(settled);
    }),
  );
});

test("a new member takes its share, and the rest stays where it is", () => {
  const candidates = [
    { member: "old", owned: PARTITIONS, isLeaving: false },
    { member: "new", owned: [], isLeaving: false },
  ];
  expect(nextRound(candidates).map(({ owned }) => owned)).toEqual([PARTITIONS.slice(0, 6), []]);
  expect(nextRound(nextRound(candidates)).map(({ owned }) => owned)).toEqual([
    PARTITIONS.slice(0, 6),
    PARTITIONS.slice(6),
  ]);
});
