import fc from "fast-check";
import { expect, test } from "vitest";
import { assign, type Claim } from "./assignment.ts";

const PARTITIONS = Array.from({ length: 12 }, (_, partition) => partition);

/** Each partition is held by one of the members, or by none. */
const groups = fc
  .tuple(
    fc.array(fc.boolean(), { minLength: 1, maxLength: 15 }),
    fc.array(fc.nat(15), { minLength: 12, maxLength: 12 }),
  )
  .map(([leaving, holders]): Claim[] =>
    leaving.map((isLeaving, at) => ({
      member: `m${at}`,
      isLeaving,
      held: PARTITIONS.filter((p) => holders[p] === at),
    })),
  );

const nextRound = (claims: Claim[]) => {
  const shares = assign(PARTITIONS, claims);
  return claims.map((claim) => ({ ...claim, held: shares.get(claim.member) ?? [] }));
};

test("no partition goes to one member while another holds it", () => {
  fc.assert(
    fc.property(groups, (claims) => {
      for (const { member, held } of nextRound(claims))
        for (const other of claims.filter((claim) => claim.member !== member))
          expect(held.filter((partition) => other.held.includes(partition))).toEqual([]);
    }),
  );
});

test("two rounds spread all partitions evenly over those who stay, and a third moves none", () => {
  fc.assert(
    fc.property(groups, (claims) => {
      fc.pre(claims.some(({ isLeaving }) => !isLeaving));
      const settled = nextRound(nextRound(claims));
      const staying = settled.filter(({ isLeaving }) => !isLeaving);
      const sizes = staying.map(({ held }) => held.length);
      expect(staying.flatMap(({ held }) => held).sort((a, b) => a - b)).toEqual(PARTITIONS);
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
      expect(nextRound(settled)).toEqual(settled);
    }),
  );
});

test("a new member takes its share, and the rest stays where it is", () => {
  const claims = [
    { member: "old", held: PARTITIONS, isLeaving: false },
    { member: "new", held: [], isLeaving: false },
  ];
  expect(nextRound(claims).map(({ held }) => held)).toEqual([PARTITIONS.slice(0, 6), []]);
  expect(nextRound(nextRound(claims)).map(({ held }) => held)).toEqual([PARTITIONS.slice(0, 6), PARTITIONS.slice(6)]);
});
