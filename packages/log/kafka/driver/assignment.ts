export interface Candidate {
  readonly member: string;
  /** The partitions that it works on, or is still draining. */
  readonly owned: readonly number[];
  readonly isLeaving: boolean;
}

/**
 * Spreads partitions evenly, and moves as few as it can. One that must move goes to nobody while its owner still has
 * it: the owner drains it and joins again, and the next round hands it on. So a handover puts no `once` call in doubt.
 */
export function assign(partitions: readonly number[], candidates: readonly Candidate[]): Map<string, number[]> {
  const shares = new Map<string, number[]>(candidates.map(({ member }) => [member, []]));
  const staying = candidates.filter(({ isLeaving }) => !isLeaving).toSorted((a, b) => b.owned.length - a.owned.length);
  const quotaOf = (rank: number): number =>
    Math.floor(partitions.length / staying.length) + (rank < partitions.length % staying.length ? 1 : 0);
  const unkept = new Set(partitions);
  for (const [rank, { member, owned }] of staying.entries()) {
    const kept = owned.filter((partition) => unkept.has(partition)).slice(0, quotaOf(rank));
    for (const partition of kept) unkept.delete(partition);
    shares.set(member, kept);
  }
  const stillOwned = new Set(candidates.flatMap(({ owned }) => owned));
  const free = [...unkept].filter((partition) => !stillOwned.has(partition));
  for (const [rank, { member }] of staying.entries()) {
    const kept = shares.get(member) ?? [];
    shares.set(member, [...kept, ...free.splice(0, quotaOf(rank) - kept.length)]);
  }
  return shares;
}
