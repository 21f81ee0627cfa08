export interface Claim {
  readonly member: string;
  /** The partitions that it works on, or is still draining. */
  readonly held: readonly number[];
  readonly isLeaving: boolean;
}

/**
 * Spreads partitions evenly, and moves as few as it can. One that must move goes to nobody while its holder still has
 * it: the holder drains it and joins again, and the next round hands it on. So a handover puts no `once` call in doubt.
 */
export function assign(partitions: readonly number[], claims: readonly Claim[]): Map<string, number[]> {
  const shares = new Map<string, number[]>(claims.map(({ member }) => [member, []]));
  const staying = claims.filter(({ isLeaving }) => !isLeaving).toSorted((a, b) => b.held.length - a.held.length);
  const quotaOf = (rank: number): number =>
    Math.floor(partitions.length / staying.length) + (rank < partitions.length % staying.length ? 1 : 0);
  const unkept = new Set(partitions);
  for (const [rank, { member, held }] of staying.entries()) {
    const kept = held.filter((partition) => unkept.has(partition)).slice(0, quotaOf(rank));
    for (const partition of kept) unkept.delete(partition);
    shares.set(member, kept);
  }
  const stillHeld = new Set(claims.flatMap(({ held }) => held));
  const free = [...unkept].filter((partition) => !stillHeld.has(partition));
  for (const [rank, { member }] of staying.entries()) {
    const kept = shares.get(member) ?? [];
    shares.set(member, [...kept, ...free.splice(0, quotaOf(rank) - kept.length)]);
  }
  return shares;
}
