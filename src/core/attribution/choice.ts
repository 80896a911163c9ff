/**
 * Which run a line belongs to is decided by costs, which read as negative log-likelihoods: 0 is just what is
 * expected, 4 is unusual, 12 is a last resort, and Infinity is impossible.
 */
export interface Choice<Candidate> {
  best: Candidate;
  cost: number;
  /** The others that the evidence does not rule out. */
  rivals: Candidate[];
}

const DOUBT_MARGIN = 1;

export function cheapest<Candidate>(
  candidates: readonly Candidate[],
  costOf: (candidate: Candidate) => number,
): Choice<Candidate> | null {
  let best: Candidate | undefined;
  let least = Infinity;
  // Those that were near the best of their time, which a later one may have left behind.
  const near: { candidate: Candidate; cost: number }[] = [];
  for (const candidate of candidates) {
    const cost = costOf(candidate);
    if (!(cost < least + DOUBT_MARGIN)) continue;
    near.push({ candidate, cost });
    if (cost >= least) continue;
    best = candidate;
    least = cost;
  }
  if (best === undefined) return null;
  const rivals: Candidate[] = [];
  for (const { candidate, cost } of near)
    if (candidate !== best && cost < least + DOUBT_MARGIN) rivals.push(candidate);
  return { best, cost: least, rivals };
}
