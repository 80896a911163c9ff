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
  let choice: Choice<Candidate> | null = null;
  let near: [Candidate, number][] = [];
  for (const candidate of candidates) {
    const cost = costOf(candidate);
    if (!(cost < (choice?.cost ?? Infinity) + DOUBT_MARGIN)) continue;
    if (choice === null || cost < choice.cost) choice = { best: candidate, cost, rivals: [] };
    near.push([candidate, cost]);
  }
  if (choice === null || near.length === 1) return choice;
  const { best, cost: least } = choice;
  near = near.filter(([candidate, cost]) => candidate !== best && cost < least + DOUBT_MARGIN);
  return { best, cost: least, rivals: near.map(([candidate]) => candidate) };
}

/** The cost of a measurement that is off by `errorMs`. It grows slowly, because clocks have outliers. */
export function errorCost(errorMs: number, usualMs: number): number {
  return Math.log1p((errorMs / usualMs) ** 2);
}
