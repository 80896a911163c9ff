// Gaps are measured on an asinh scale, which is linear near the usual gap and logarithmic far from it.
const STEP = 0.1;
const HALF_WIDTH = 140;
const CELLS = 2 * HALF_WIDTH + 1;
const POSITIONS = Float64Array.from({ length: CELLS }, (_, cell) => (cell - HALF_WIDTH) * STEP);
const [SINH, COSH] = [POSITIONS.map(Math.sinh), POSITIONS.map(Math.cosh)];

/** The first guess counts for this many samples. */
const GUESS_SAMPLES = 3;
/** Any gap at all can happen, such as when the process is paused. */
const OUTLIER_SHARE = 0.02;
/** Each sample is smoothed twice, the second time widely, because the samples seen so far are not all there are. */
const WIDE = { share: 0.1, times: 3 };
/** A line before the one that it follows takes a faulty clock, until the samples show one. */
const BACKWARDS_ODDS = 0.05;
/** Costs are those of falling in a window of this length, so that a gap that says nothing costs about 0. */
const WINDOW_MS = 10_000;

/** The distribution of one kind of gap, as a table of costs: negative log-likelihoods. */
export class GapDensity {
  readonly centreMs: number;
  readonly scaleMs: number;
  /** The shortest and the longest gap that are not outliers. */
  readonly least: number;
  readonly most: number;
  private readonly costs = new Float64Array(CELLS);
  private readonly waitingCosts = new Float64Array(CELLS);

  constructor(samples: number[], [guessedMs, guessedScaleMs]: [number, number], finestMs: number) {
    const sorted = Float64Array.from(samples).sort();
    const at = (rank: number): number =>
      sorted.length === 0 ? guessedMs : (sorted[Math.round(((sorted.length - 1) * rank) / 100)] as number);
    const guessShare = GUESS_SAMPLES / (GUESS_SAMPLES + samples.length);
    const guessScale = Math.max(finestMs, guessedScaleMs);
    this.centreMs = at(50);
    this.scaleMs = Math.max(finestMs, (at(75) - at(25)) / 1.35, guessShare * guessScale);
    this.least = at(2);
    this.most = at(98) + 3 * this.scaleMs;

    this.tabulate(
      this.smoothed(samples),
      guessShare,
      guessedMs,
      guessScale,
      Math.min(0, this.least) - finestMs,
    );
  }

  private tabulate(
    seen: Float64Array,
    guessShare: number,
    guessedMs: number,
    guessScale: number,
    earliestMs: number,
  ): void {
    let later = 0;
    for (let cell = CELLS - 1; cell >= 0; cell--) {
      const gapMs = this.centreMs + this.scaleMs * (SINH[cell] as number);
      const widthMs = this.scaleMs * (COSH[cell] as number) * STEP;
      const cauchy = widthMs / (Math.PI * guessScale * (1 + ((gapMs - guessedMs) / guessScale) ** 2));
      const unseen = guessShare * cauchy + OUTLIER_SHARE / HALF_WIDTH;
      const odds = gapMs < earliestMs ? BACKWARDS_ODDS : 1;
      const share = (1 - guessShare) * (seen[cell] ?? 0) + odds * unseen;
      later += share;
      this.costs[cell] = -Math.log((share / widthMs) * WINDOW_MS);
      this.waitingCosts[cell] = Math.max(0, -Math.log(later));
    }
  }

  cost(gapMs: number): number {
    return this.lookUp(this.costs, gapMs);
  }

  /** The cost of the gap being longer than this. */
  waitingCost(gapMs: number): number {
    return this.lookUp(this.waitingCosts, gapMs);
  }

  private cellOf(gapMs: number): number {
    const cell = Math.asinh((gapMs - this.centreMs) / this.scaleMs) / STEP + HALF_WIDTH;
    return Math.max(0, Math.min(CELLS - 1.001, cell));
  }

  private lookUp(table: Float64Array, gapMs: number): number {
    const cell = this.cellOf(gapMs);
    const below = Math.floor(cell);
    const low = table[below] ?? 0;
    return low + ((table[below + 1] ?? 0) - low) * (cell - below);
  }

  /** A kernel density estimate, with Silverman's bandwidth. */
  private smoothed(samples: number[]): Float64Array {
    const counts = new Map<number, number>();
    for (const cell of samples.map((gapMs) => Math.round(this.cellOf(gapMs))))
      counts.set(cell, (counts.get(cell) ?? 0) + 1);
    const width = (0.9 * Math.max(1, samples.length) ** -0.2) / STEP;
    const bell = (offset: number, deviation: number): number =>
      Math.exp(-0.5 * (offset / deviation) ** 2) / (deviation * Math.sqrt(2 * Math.PI));
    const kernel = Array.from(
      { length: Math.ceil(3 * WIDE.times * width) },
      (_, offset) => (1 - WIDE.share) * bell(offset, width) + WIDE.share * bell(offset, WIDE.times * width),
    );
    const shares = new Float64Array(CELLS);
    for (const [centre, count] of counts) {
      const last = Math.min(CELLS - 1, centre + kernel.length - 1);
      for (let cell = Math.max(0, centre - kernel.length + 1); cell <= last; cell++)
        shares[cell] =
          (shares[cell] ?? 0) + ((kernel[Math.abs(cell - centre)] ?? 0) * count) / samples.length;
    }
    return shares;
  }
}
