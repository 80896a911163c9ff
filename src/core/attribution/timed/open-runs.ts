import { isRunOf } from '../../fold/ledger.js';
import { remembering } from '../../fold/memo.js';
import {
  type FoldState,
  hasEnded,
  type Moment,
  type RunState,
  type Spot,
  type StageState,
} from '../../fold/state.js';
import { tellsOfFailure } from '../../fold/stress-checks.js';

/** After this long, nothing more is learned of whose a check was. */
const CHECK_SETTLES_MS = 5 * 60_000;

export function timeOf({ time }: Moment): number {
  return time ?? 0;
}

/** The index of the first item that is not `before`, in a sorted list. */
export function bisect<Item>(items: Item[], isBefore: (item: Item) => boolean): number {
  let [at, end] = [0, items.length];
  while (at < end) {
    const middle = (at + end) >> 1;
    if (isBefore(items[middle] as Item)) at = middle + 1;
    else end = middle;
  }
  return at;
}

/** Keeps a list in the order of the log, so that a restored stream breaks ties as the first reading did. */
function insert<Item extends { id: string; began: Moment }>(items: Item[], item: Item): void {
  const { line } = item.began;
  const at = bisect(items, ({ id, began }) => began.line < line || (began.line === line && id < item.id));
  if (items[at] !== item) items.splice(at, 0, item);
}

/** Moves an item from the list of one name to that of another. Null is in no list. */
function refile<Item extends { id: string; began: Moment }>(
  lists: Map<string, Item[]>,
  item: Item,
  from: string | null,
  to: string | null,
): void {
  if (from === to) return;
  const former = (from !== null && lists.get(from)) || [];
  if (former.includes(item)) former.splice(former.indexOf(item), 1);
  if (from !== null && former.length === 0) lists.delete(from);
  if (to === null) return;
  const list = lists.get(to) ?? [];
  lists.set(to, list);
  insert(list, item);
}

const versionless = remembering((key) => key.replace(/-v\d+$/, ''));

/** A stream's runs, indexed by what a line may ask for. It is built from the saved state, and never saved. */
export class OpenRuns {
  /** The runs that have printed something since the gaps were last learned. */
  recent: RunState[] = [];
  /** The stages that have had stress lines lately, or may yet. */
  checks: StageState[] = [];
  /** Those that have ended, and have not yet been set against their summary. */
  unreviewed: StageState[] = [];
  /** The checks with a failed request. */
  readonly failing = new Set<StageState>();
  /** The ids of the checks that the current line has changed. */
  readonly changedChecks = new Set<string>();
  private readonly byId = new Map<string, { run: RunState; key: string | null; isRecent: boolean }>();
  private readonly byKey = new Map<string, RunState[]>();
  private readonly spots = new Map<string, Spot & { openAs: string | null }>();
  private readonly unended = new Map<string, StageState[]>();

  constructor(private readonly state: FoldState) {
    for (const run of state.runs) this.update(run);
    this.changedChecks.clear();
  }

  get all(): RunState[] {
    return this.state.runs;
  }

  update(run: RunState): void {
    this.notice(run);
    for (const stage of run.stages) {
      // A stage can lose its end line to another, and an implied one is renamed by its end line.
      const known = this.spots.get(stage.id);
      const openAs = hasEnded(stage) || stage.name === '' ? null : stage.name;
      refile(this.unended, stage, known?.openAs ?? null, openAs);
      if (known?.run !== run || known.openAs !== openAs) this.spots.set(stage.id, { run, stage, openAs });
      if (!this.isLateCheck(stage)) continue;
      insert(this.checks, stage);
      this.changedChecks.add(stage.id);
      if (hasEnded(stage) && stage.proven === null) insert(this.unreviewed, stage);
      if (stage.stress.some(tellsOfFailure)) this.failing.add(stage);
    }
  }

  /** Enough for a run whose stages are as they were. */
  notice(run: RunState): void {
    const entry = this.byId.get(run.id) ?? { run, key: null, isRecent: false };
    if (!entry.isRecent && this.isRecent(run)) insert(this.recent, run);
    if (entry.key !== run.key)
      refile(this.byKey, run, entry.key && versionless(entry.key), run.key && versionless(run.key));
    entry.key = run.key;
    entry.isRecent = this.isRecent(run);
    this.byId.set(run.id, entry);
  }

  drop(run: RunState): void {
    const entry = this.byId.get(run.id);
    refile(this.byKey, run, entry?.key == null ? null : versionless(entry.key), null);
    this.byId.delete(run.id);
    if (entry?.isRecent === true) this.recent = this.recent.filter((each) => each !== run);
    for (const stage of run.stages) {
      refile(this.unended, stage, this.spots.get(stage.id)?.openAs ?? null, null);
      this.spots.delete(stage.id);
      this.failing.delete(stage);
      if (this.unreviewed.includes(stage)) this.unreviewed = this.unreviewed.filter((each) => each !== stage);
      if (this.checks.includes(stage)) this.checks = this.checks.filter((each) => each !== stage);
    }
  }

  prune(): void {
    for (const run of this.recent) if (!this.isRecent(run)) this.notice(run);
    this.recent = this.recent.filter((run) => this.isRecent(run));
    this.checks = this.checks.filter((stage) => this.isLateCheck(stage));
    for (const stage of this.failing) if (!this.isLateCheck(stage)) this.failing.delete(stage);
  }

  withId(id: string): RunState | undefined {
    return this.byId.get(id)?.run;
  }

  /** Oldest first. */
  of(key: string): RunState[] {
    return this.byKey.get(versionless(key))?.filter((run) => isRunOf(run, key)) ?? [];
  }

  get soleKey(): string | null {
    const [runs = []] = this.byKey.size === 1 ? this.byKey.values() : [];
    return runs.every(({ key }) => key === runs[0]?.key) ? (runs[0]?.key ?? null) : null;
  }

  get isShared(): boolean {
    return this.byKey.size > 1 || (this.byKey.size === 1 && this.soleKey === null);
  }

  spotOf(stageId: string): Spot | undefined {
    return this.spots.get(stageId);
  }

  runOf(stage: StageState): RunState {
    return (this.spots.get(stage.id) as Spot).run;
  }

  /** The stages of this name that have no end line yet, oldest first. */
  withoutEnd(name: string): StageState[] {
    return this.unended.get(name) ?? [];
  }

  /** The same, for each name that passes the test. */
  listsWithoutEnd(isWanted: (name: string) => boolean): StageState[][] {
    return [...this.unended.keys()]
      .filter(isWanted)
      .sort()
      .map((name) => this.withoutEnd(name));
  }

  allWithoutEnd(isWanted: (name: string) => boolean): StageState[] {
    // `flat` takes a hundred times as long.
    return ([] as StageState[]).concat(...this.listsWithoutEnd(isWanted));
  }

  private isRecent({ last }: RunState): boolean {
    return timeOf(last) >= (this.state.timing.learnedUntil ?? 0);
  }

  private isLateCheck({ role, stress, last }: StageState): boolean {
    return (
      (role === 'stress' || stress.length > 0) &&
      timeOf(last) >= (this.state.timing.learnedUntil ?? 0) - CHECK_SETTLES_MS
    );
  }
}
