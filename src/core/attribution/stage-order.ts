import { remembering } from '../fold/memo.js';
import { hintsIn, KNOWN_ORDER, RUN_END, RUN_START } from '../fold/stage-names.js';
import type { FoldSettings } from '../fold/state.js';
import type { RunKind } from '../model/timeline.js';

type Configured = Pick<FoldSettings, 'stageOrder' | 'runs'>;

const MOST_LEARNED = 2000;
export const UNSEEN_ORDER_COST = 4;
const RARE_ORDER_COST = 3;

const declaredCache = new WeakMap<Configured, Set<string>>();

/** `before>after`. Looking up a key that was joined a moment ago costs ten times as much as one that was kept. */
const pairsEndingIn = remembering((after) => remembering((before) => `${before}>${after}`));
const ANY_STAGE = '';

/** Which stage follows which: built in, configured, or learned from links that left no doubt. */
export class StageOrder {
  private readonly declared: Set<string>;
  private readonly runs: [RunKind, string[]][];
  private readonly costs = new Map<string, Map<string, number>>();

  constructor(
    configured: Configured,
    private readonly learned: Record<string, number>,
  ) {
    this.runs = Object.entries(configured.runs ?? {}) as [RunKind, string[]][];
    this.declared =
      declaredCache.get(configured) ??
      new Set(
        [...KNOWN_ORDER, ...configured.stageOrder, ...this.runs.map(([, names]) => names)].flatMap(pairsIn),
      );
    declaredCache.set(configured, this.declared);
  }

  /** The kind of run that a stage belongs to. Null if it may be in several. */
  kindOf(name: string): RunKind | null {
    if (this.runs.length === 0) return hintsIn(name).kind;
    const [first, second] = this.runs.filter(([, names]) => names.includes(name));
    return second === undefined ? (first?.[0] ?? hintsIn(name).kind) : null;
  }

  /** Of all that may come before `after`, the more often seen is the cheaper. */
  cost(before: string, after: string): number {
    const known = this.costs.get(after)?.get(before);
    if (known !== undefined) return known;
    const cost = this.workOutCost(before, after);
    if (this.costs.size > MOST_LEARNED) this.costs.clear();
    const costs = this.costs.get(after) ?? new Map<string, number>();
    if (costs.size < MOST_LEARNED) this.costs.set(after, costs.set(before, cost));
    return cost;
  }

  private workOutCost(before: string, after: string): number {
    const pairWith = pairsEndingIn(after);
    const pair = pairWith(before);
    const count = this.learned[pair] ?? 0;
    const rarity = Math.min(
      RARE_ORDER_COST,
      0.7 * Math.log((Math.max(count, this.learned[rivalsOf(before, after)] ?? 0) + 3) / (count + 3)),
    );
    // One observation of a new pair may have been a slip.
    return this.declared.has(pair) ? rarity : Math.max(rarity, UNSEEN_ORDER_COST / (1 + count) ** 2);
  }

  /** Whether anything is known of where a stage comes in its run. */
  knows(name: string): boolean {
    const pair = pairsEndingIn(name)(ANY_STAGE);
    return this.declared.has(pair) || pair in this.learned;
  }

  /** Whether this order has been seen, or one of the stages is new to us. */
  allows(before: string, after: string): boolean {
    return (
      this.cost(before, after) < UNSEEN_ORDER_COST ||
      !this.knows(after) ||
      (before !== RUN_START && !this.knows(before))
    );
  }

  learn(before: string, after: string): void {
    this.costs.delete(after);
    this.costs.delete(RUN_END);
    const totals = new Set([rivalsOf(before, after), rivalsOf(before, RUN_END)]);
    for (const pair of [pairsEndingIn(after)(before), ...totals]) {
      const count = this.learned[pair];
      if (count !== undefined || this.declared.has(pair) || Object.keys(this.learned).length < MOST_LEARNED)
        this.learned[pair] = (count ?? 0) + 1;
    }
  }
}

/** The count that a pair's own is set against. Every kind of run ends, so an end is set against whatever else follows `before`. */
function rivalsOf(before: string, after: string): string {
  return after === RUN_END ? pairsEndingIn(ANY_STAGE)(before) : pairsEndingIn(after)(ANY_STAGE);
}

function pairsIn(sequence: string[]): string[] {
  const pairs = [RUN_START, ...sequence].map((before, index) => `${before}>${sequence[index] ?? RUN_END}`);
  return [...pairs, ...sequence.map((name) => `>${name}`)];
}
