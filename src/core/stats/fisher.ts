/** Some runs, and how many of them were bad. */
export interface Count {
  runs: number;
  bad: number;
}

/**
 * Fisher's exact test, one-sided: the chance of so many bad runs in `tested`, if they fell at random among `tested` and
 * `control`. With several strata the bad runs are shuffled within each, which is the exact Mantel-Haenszel test.
 */
export function fisherTest(strata: { tested: Count; control: Count }[]): number {
  let chances = [1];
  let observed = 0;
  for (const { tested, control } of strata) {
    chances = convolved(chances, hypergeometric(tested, control));
    observed += tested.bad;
  }
  return chances.slice(observed).reduce((total, chance) => total + chance, 0);
}

/** The chance of each number of bad runs in `tested`, from 0. */
function hypergeometric(tested: Count, control: Count): number[] {
  const [runs, bad] = [tested.runs + control.runs, tested.bad + control.bad];
  const logFactorials = new Float64Array(runs + 1);
  for (let n = 2; n <= runs; n++) logFactorials[n] = (logFactorials[n - 1] ?? 0) + Math.log(n);
  const logChoose = (n: number, k: number): number =>
    k > n ? -Infinity : (logFactorials[n] ?? 0) - (logFactorials[k] ?? 0) - (logFactorials[n - k] ?? 0);
  return Array.from({ length: Math.min(tested.runs, bad) + 1 }, (_, inside) =>
    Math.exp(logChoose(tested.runs, inside) + logChoose(control.runs, bad - inside) - logChoose(runs, bad)),
  );
}

/** The distribution of the sum of two counts. */
function convolved(a: number[], b: number[]): number[] {
  const sums = Array<number>(a.length + b.length - 1).fill(0);
  a.forEach((first, i) => {
    if (first > 0) b.forEach((second, j) => (sums[i + j] = (sums[i + j] ?? 0) + first * second));
  });
  return sums;
}
