import { batchWith, type ObservationOf } from '../core/model/observations.js';
import { MINUTE, SECOND } from '../core/model/units.js';
import { spokenSeconds } from '../core/model/wording.js';
import type { Engine } from '../core/read/stream-reader.js';
import { observationsOf } from '../core/timeline/submission-record.js';
import type { Clock } from '../runtime/clock.js';
import type { Store } from '../storage/store.js';

export type ObservedRun = ObservationOf<'run'>;

interface Context {
  store: Store;
  engine: Engine;
  clock: Clock;
}

/** A stream's own reader gets this long to close a stage first. */
const MARGIN_MS = 10 * MINUTE;

/** A saved log may end in the middle of a stage. If that was long ago, the stage is not running. */
export async function closeSilentStages(context: Context, only?: ReadonlySet<string>): Promise<void> {
  const { store } = context;
  const observations: ObservedRun[] = [];
  for (const key of (await store.runningKeys()).filter((each) => only?.has(each) ?? true))
    for (const run of await runningRuns(store, key)) {
      const over = closedIfSilent(run, context);
      if (over !== null) observations.push(over);
    }
  if (observations.length === 0) return;
  await store.write(batchWith({ observations }));
  await store.refresh();
}

export async function runningRuns(store: Store, key: string): Promise<ObservedRun[]> {
  const record = await store.submissionRecord(key);
  const runs = record === null ? [] : observationsOf(record, 'run');
  return runs.filter(({ stages }) => stages.at(-1)?.outcome === 'running');
}

/** NaN for a run whose lines have no times. */
export function lastSeenOf({ stages }: ObservedRun): number {
  const stage = stages.at(-1);
  return Date.parse(stage?.last_seen ?? stage?.start ?? '');
}

export function closedIfSilent(run: ObservedRun, { engine, clock }: Context): ObservedRun | null {
  const { stageTimeLimitMs } = engine.settings;
  return clock.now() - lastSeenOf(run) > stageTimeLimitMs + MARGIN_MS
    ? closed(run, `it was silent for over ${spokenSeconds(stageTimeLimitMs / SECOND)}`)
    : null;
}

/** A later line of the run has a higher revision, and so replaces this outcome. */
export function closed(run: ObservedRun, reason: string): ObservedRun {
  const stages = run.stages.map((stage) =>
    stage.outcome === 'running' ? { ...stage, outcome: 'unfinished' as const, reason } : stage,
  );
  return { ...run, stages, revision: run.revision | 1 };
}
