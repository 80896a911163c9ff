import { KNOWN_ORDER, RUN_END, RUN_START } from './stage-names.js';

const MOST_LEARNED = 2000;
export const UNSEEN_ORDER_COST = 4;

const declaredCache = new WeakMap<string[][], Set<string>>();

/** Which stage follows which: built in, configured, or learned from links that left no doubt. */
export class StageOrder {
  private readonly declared: Set<string>;

  constructor(
    configured: string[][],
    private readonly learned: Record<string, number>,
  ) {
    this.declared =
      declaredCache.get(configured) ?? new Set([...KNOWN_ORDER, ...configured].flatMap(pairsIn));
    declaredCache.set(configured, this.declared);
  }

  cost(before: string, after: string): number {
    const pair = `${before}>${after}`;
    // One sighting may have been a slip.
    return this.declared.has(pair) ? 0 : UNSEEN_ORDER_COST / (1 + (this.learned[pair] ?? 0)) ** 2;
  }

  learn(before: string, after: string): void {
    const pair = `${before}>${after}`;
    if (this.declared.has(pair)) return;
    const count = this.learned[pair];
    if (count !== undefined || Object.keys(this.learned).length < MOST_LEARNED)
      this.learned[pair] = (count ?? 0) + 1;
  }
}

function pairsIn(sequence: string[]): string[] {
  return [RUN_START, ...sequence].map((before, index) => `${before}>${sequence[index] ?? RUN_END}`);
}
