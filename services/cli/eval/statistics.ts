export interface Score {
  readonly passed: number;
  readonly total: number;
}

const Z = 1.96;

/** Wilson's 95% interval, which stays honest for few runs and for none or all passing. */
export function intervalOf({ passed, total }: Score): [low: number, high: number] {
  const middle = (passed + Z ** 2 / 2) / (total + Z ** 2);
  const half = (Z * Math.sqrt((passed * (total - passed)) / total + Z ** 2 / 4)) / (total + Z ** 2);
  return [Math.max(0, middle - half), Math.min(1, middle + half)];
}

function logChoose(n: number, k: number): number {
  let sum = 0;
  for (let each = 1; each <= k; each++) sum += Math.log((n - k + each) / each);
  return sum;
}

/** Fisher's exact test: how often two equally good teams would differ by this much or more. */
export function chanceOf(one: Score, other: Score): number {
  const passed = one.passed + other.passed;
  const all = logChoose(one.total + other.total, passed);
  const odds = (own: number): number =>
    Math.exp(logChoose(one.total, own) + logChoose(other.total, passed - own) - all);
  const seen = odds(one.passed) * (1 + 1e-7);
  let sum = 0;
  for (let own = Math.max(0, passed - other.total); own <= Math.min(passed, one.total); own++)
    if (odds(own) <= seen) sum += odds(own);
  return Math.min(1, sum);
}
