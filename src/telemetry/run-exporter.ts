import { setImmediate as yieldTurn } from 'node:timers/promises';
import { batchWith, isProvisional } from '../core/model/observations.js';
import type { Run, Timeline } from '../core/model/timeline.js';
import { MINUTE } from '../core/model/units.js';
import { reconcile, type Reconciled, reconcileWithEvidence } from '../core/timeline/reconcile.js';
import { hasEvidence } from '../core/timeline/submission-record.js';
import { traceIdsOf } from '../core/timeline/trace-ids.js';
import type { Changes } from '../runtime/changes.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import type { FinalRun, Tracer } from '../runtime/tracing.js';
import { finishesWithin, repeat } from '../runtime/waiting.js';
import type { Journal, Receipt } from '../storage/journal.js';
import { unlessDamaged } from '../storage/sqlite/faults.js';
import type { Store } from '../storage/store.js';
import type { Metrics } from './metrics.js';

export interface RunExporterContext {
  local: Store;
  journal: Journal;
  metrics: Metrics;
  tracer: Tracer | null;
  changes: Changes;
  clock: Clock;
  log: Log;
}

/** What has been exported of one submission: its stages by name and duration, and how many stages of each trace. */
interface Exported {
  stages: string[];
  traces: Record<string, number>;
}

/** The next stage of a run starts sooner than this. */
const SETTLE_MS = 2000;
/** A run that failed may be tried again, and a doubtful one corrected. */
const SLOW_SETTLE_MS = 10 * MINUTE;
/** Few, since no request is answered while they are reconciled. */
const KEYS_AT_ONCE = 5;
const KEYS_PER_FLUSH = 40;
const FLUSH_MS = 2000;
const EXPORTED_DAYS = 400;
const UNSETTLED = 'unsettled:';

/** Counts each stage in the metrics and exports each run as a trace: once, and only when it is final. */
export class RunExporter {
  /** When each submission that has something left to export last changed, and when to look at it. */
  private readonly waiting = new Map<string, { changedAt: number; dueAt: number }>();

  constructor(private readonly context: RunExporterContext) {
    for (const id of unlessDamaged(() => context.journal.receiptIds(UNSETTLED)) ?? [])
      this.waiting.set(id.slice(UNSETTLED.length), { changedAt: context.clock.now(), dueAt: 0 });
    context.changes.on('timelines', (timelines) =>
      this.note(timelines.map(({ submission }) => submission.key)),
    );
  }

  /** The submissions have changed. The journal writes in order, so it has that before their evaluations leave its queue. */
  private note(keys: string[]): void {
    const receipts = keys
      .filter((key) => !this.waiting.has(key))
      .map((key) => ({ id: UNSETTLED + key, note: '' }));
    // Without the receipts, only a restart before the export would miss it.
    if (receipts.length > 0)
      this.context.journal
        .commit({ batch: batchWith({}), receipts, isRepeatable: true })
        .catch(() => undefined);
    const now = this.context.clock.now();
    for (const key of keys)
      this.waiting.set(key, {
        changedAt: now,
        dueAt: Math.min(this.waiting.get(key)?.dueAt ?? Infinity, now),
      });
  }

  run(stop: AbortSignal): Promise<void> {
    const round = async (): Promise<void> => {
      const due = [...this.waiting]
        .filter(([, { dueAt }]) => dueAt <= this.context.clock.now())
        .map(([key]) => key);
      for (let at = 0; at < due.length && !stop.aborted; at += KEYS_AT_ONCE)
        await this.exportFinal(due.slice(at, at + KEYS_AT_ONCE));
    };
    return repeat('export what is final', round, SETTLE_MS / 4, this.context, stop);
  }

  private async exportFinal(keys: string[]): Promise<void> {
    const { local, journal, tracer, clock } = this.context;
    const receipts: Receipt[] = [];
    let hasExported = false;
    for (const key of keys) {
      const record = await local.submissionRecord(key);
      const quietMs = clock.now() - (this.waiting.get(key)?.changedAt ?? 0);
      let waitMs = Infinity;
      if (record !== null && hasEvidence(record)) {
        const reconciled = reconcileWithEvidence(record);
        const before = journal.receipt(`told:${key}`) ?? '{"stages":[],"traces":{}}';
        const exported = JSON.parse(before) as Exported;
        receipts.push(...this.countStages(reconciled, exported));
        for (const run of tracer === null ? [] : unexportedRuns(reconciled.timeline, exported.traces)) {
          const left = settleMsOf(run.run, reconciled.timeline, clock.now()) - quietMs;
          if (left > 0) waitMs = Math.min(waitMs, left);
          else {
            tracer?.exportRun(run);
            [exported.traces[run.traceId], hasExported] = [run.run.stages.length, true];
          }
        }
        if (JSON.stringify(exported) !== before)
          receipts.push({ id: `told:${key}`, note: JSON.stringify(exported), days: EXPORTED_DAYS });
      }
      if (waitMs < Infinity)
        this.waiting.set(key, { changedAt: clock.now() - quietMs, dueAt: clock.now() + waitMs });
      else if (this.waiting.delete(key)) receipts.push({ id: UNSETTLED + key, note: null });
    }
    if (receipts.length > 0) await journal.commit({ batch: batchWith({}), receipts, isRepeatable: true });
    // The SDK's queue drops what it has no room for.
    await (hasExported && tracer !== null ? finishesWithin(clock, FLUSH_MS, tracer.flush()) : yieldTurn());
  }

  /** A printed duration is final. Its stage may still move to another submission, or be seen in another stream. */
  private countStages({ stages, timeline }: Reconciled, exported: Exported): Receipt[] {
    const { journal, metrics } = this.context;
    return stages.flatMap(({ id, name, duration_s, outcome }): Receipt[] => {
      const mark = `${name} ${duration_s}`;
      if (outcome !== 'succeeded' || duration_s === null || exported.stages.includes(mark)) return [];
      exported.stages.push(mark);
      if (journal.receipt(`counted:${id}`) !== null) return [];
      const run = timeline.runs.find((each) => each.stages.some((stage) => stage.name === name));
      metrics.stageEnded(name, run?.kind ?? 'other', duration_s);
      // A stage that a line has named will not move.
      return isProvisional(timeline.submission.key) ||
        run?.stages.some((stage) => stage.attribution !== 'named') === true
        ? [{ id: `counted:${id}`, note: '' }]
        : [];
    });
  }
}

function unexportedRuns(timeline: Timeline, exported: Exported['traces']): FinalRun[] {
  const { submission, runs } = timeline;
  if (isProvisional(submission.key)) return [];
  return traceIdsOf(timeline).flatMap((traceId, at): FinalRun[] => {
    const [run, fromStage] = [runs[at], exported[traceId] ?? 0];
    return run === undefined || run.outcome === 'running' || fromStage >= run.stages.length
      ? []
      : [{ traceId, run, submission, fromStage }];
  });
}

function settleMsOf({ outcome, stages }: Run, { submission }: Timeline, now: number): number {
  const isOver = submission.status === 'failed' || submission.status === 'torndown';
  const isClear = outcome === 'succeeded' && stages.every(({ attribution }) => attribution !== 'doubtful');
  const last = stages.at(-1);
  const isOld = now - Date.parse(last?.last_seen ?? last?.end ?? last?.start ?? '') > SLOW_SETTLE_MS;
  return isOver || isClear || isOld ? SETTLE_MS : SLOW_SETTLE_MS;
}

/** For an import, whose runs are all there. */
export async function exportRuns(store: Store, keys: string[], tracer: Tracer, clock: Clock): Promise<void> {
  for (const [at, key] of keys.entries()) {
    const record = await store.submissionRecord(key);
    for (const run of record === null ? [] : unexportedRuns(reconcile(record), {})) tracer.exportRun(run);
    // A collector that cannot keep up is not waited for.
    if (
      at % KEYS_PER_FLUSH === KEYS_PER_FLUSH - 1 &&
      !(await finishesWithin(clock, FLUSH_MS, tracer.flush()))
    )
      return;
  }
}
