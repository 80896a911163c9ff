import { setImmediate as yieldTurn } from 'node:timers/promises';
import { batchWith, isProvisional } from '../core/model/observations.js';
import type { Run, Timeline } from '../core/model/timeline.js';
import { reconcile, type Reconciled, reconcileWithEvidence } from '../core/timeline/reconcile.js';
import { hasEvidence } from '../core/timeline/submission-record.js';
import { traceIdsOf } from '../core/timeline/trace-ids.js';
import type { Log } from '../ingest/sources/source.js';
import type { FinalRun, Metrics, Tracer } from '../runtime/tracing.js';
import { pause, repeat, within } from '../runtime/waiting.js';
import type { Journal, Receipt } from '../storage/journal.js';
import type { Store } from '../storage/store.js';

export interface Finalizing {
  local: Store;
  journal: Journal;
  metrics: Metrics;
  tracer: Tracer | null;
  log: Log;
}

/** What has been told of one submission: its stages by name and duration, and how many stages of each trace. */
interface Told {
  stages: string[];
  traces: Record<string, number>;
}

/** The next stage of a run starts sooner than this. */
const SETTLE_MS = 2000;
/** A run that failed may be tried again, and a doubtful one corrected. */
const SLOW_SETTLE_MS = 600_000;
const KEYS_AT_ONCE = 40;
const FLUSH_MS = 2000;
const TOLD_DAYS = 400;
const UNSETTLED = 'unsettled:';

/** Tells metrics of each stage, and the tracer of each run, once and only once it is final. */
export class RunExporter {
  /** When each submission that has something untold last changed, and when to look at it. */
  private readonly waiting = new Map<string, { changedAt: number; dueAt: number }>();

  constructor(private readonly context: Finalizing) {
    for (const id of context.journal.receiptIds(UNSETTLED))
      this.waiting.set(id.slice(UNSETTLED.length), { changedAt: Date.now(), dueAt: 0 });
  }

  /** The submissions have changed. That is in the journal when this returns. */
  note(keys: string[]): void {
    const receipts = keys
      .filter((key) => !this.waiting.has(key))
      .map((key) => ({ id: UNSETTLED + key, note: '' }));
    if (receipts.length > 0)
      this.context.journal.commit({ batch: batchWith({}), receipts, isRepeatable: true });
    const now = Date.now();
    for (const key of keys)
      this.waiting.set(key, {
        changedAt: now,
        dueAt: Math.min(this.waiting.get(key)?.dueAt ?? Infinity, now),
      });
  }

  run(stop: AbortSignal): Promise<void> {
    const round = async (): Promise<void> => {
      const due = [...this.waiting].filter(([, { dueAt }]) => dueAt <= Date.now()).map(([key]) => key);
      for (let at = 0; at < due.length && !stop.aborted; at += KEYS_AT_ONCE)
        await this.tell(due.slice(at, at + KEYS_AT_ONCE));
    };
    return repeat(round, () => pause(SETTLE_MS / 4, stop), {
      what: 'export what is final',
      log: this.context.log,
      stop,
    });
  }

  private async tell(keys: string[]): Promise<void> {
    const { local, journal, tracer } = this.context;
    const receipts: Receipt[] = [];
    let hasExported = false;
    for (const key of keys) {
      const record = await local.submissionRecord(key);
      const quietMs = Date.now() - (this.waiting.get(key)?.changedAt ?? 0);
      let waitMs = Infinity;
      if (record !== null && hasEvidence(record)) {
        const reconciled = reconcileWithEvidence(record);
        const before = journal.receipt(`told:${key}`) ?? '{"stages":[],"traces":{}}';
        const told = JSON.parse(before) as Told;
        receipts.push(...this.countStages(reconciled, told));
        for (const run of tracer === null ? [] : untoldRuns(reconciled.timeline, told.traces)) {
          const left = settleMsOf(run.run, reconciled.timeline) - quietMs;
          if (left > 0) waitMs = Math.min(waitMs, left);
          else {
            tracer?.exportRun(run);
            [told.traces[run.traceId], hasExported] = [run.run.stages.length, true];
          }
        }
        if (JSON.stringify(told) !== before)
          receipts.push({ id: `told:${key}`, note: JSON.stringify(told), days: TOLD_DAYS });
      }
      if (waitMs < Infinity)
        this.waiting.set(key, { changedAt: Date.now() - quietMs, dueAt: Date.now() + waitMs });
      else if (this.waiting.delete(key)) receipts.push({ id: UNSETTLED + key, note: null });
    }
    if (receipts.length > 0) journal.commit({ batch: batchWith({}), receipts, isRepeatable: true });
    // The SDK's queue drops what it has no room for.
    await (hasExported && tracer !== null
      ? within(FLUSH_MS, tracer.flush()).catch(() => undefined)
      : yieldTurn());
  }

  /** A printed duration is final. Its stage may still move to another submission, or be seen in another stream. */
  private countStages({ stages, timeline }: Reconciled, told: Told): Receipt[] {
    const { journal, metrics } = this.context;
    return stages.flatMap(({ id, name, duration_s, outcome }): Receipt[] => {
      const mark = `${name} ${duration_s}`;
      if (outcome !== 'succeeded' || duration_s === null || told.stages.includes(mark)) return [];
      told.stages.push(mark);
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

function untoldRuns(timeline: Timeline, told: Told['traces']): FinalRun[] {
  const { submission, runs } = timeline;
  if (isProvisional(submission.key)) return [];
  return traceIdsOf(timeline).flatMap((traceId, at): FinalRun[] => {
    const [run, fromStage] = [runs[at], told[traceId] ?? 0];
    return run === undefined || run.outcome === 'running' || fromStage >= run.stages.length
      ? []
      : [{ traceId, run, submission, fromStage }];
  });
}

function settleMsOf({ outcome, stages }: Run, { submission }: Timeline): number {
  const isOver = submission.status === 'failed' || submission.status === 'torndown';
  const isClear = outcome === 'succeeded' && stages.every(({ attribution }) => attribution !== 'doubtful');
  const last = stages.at(-1);
  const isOld = Date.now() - Date.parse(last?.last_seen ?? last?.end ?? last?.start ?? '') > SLOW_SETTLE_MS;
  return isOver || isClear || isOld ? SETTLE_MS : SLOW_SETTLE_MS;
}

/** For an import, whose runs are all there. */
export async function exportRuns(store: Store, keys: string[], tracer: Tracer): Promise<void> {
  for (const [at, key] of keys.entries()) {
    const record = await store.submissionRecord(key);
    for (const run of record === null ? [] : untoldRuns(reconcile(record), {})) tracer.exportRun(run);
    // A collector that cannot keep up is not waited for.
    if (
      at % KEYS_AT_ONCE === KEYS_AT_ONCE - 1 &&
      !(await within(FLUSH_MS, tracer.flush()).then(
        () => true,
        () => false,
      ))
    )
      return;
  }
}
