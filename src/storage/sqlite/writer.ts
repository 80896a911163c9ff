import type { Database, Statement } from 'better-sqlite3';
import { dimensionsFrom } from '../../core/model/dimensions.js';
import { type LogEvent, versionOf } from '../../core/model/events.js';
import {
  type Batch,
  isProvisional,
  type Observation,
  type SubmissionRecord,
} from '../../core/model/observations.js';
import type { Timeline } from '../../core/model/timeline.js';
import { factsOf, lastActivityOf } from '../../core/timeline/facts.js';
import { reconcile } from '../../core/timeline/reconcile.js';
import {
  emptyRecord,
  groupByKey,
  hasEvidence,
  withinLimits,
  withObservations,
} from '../../core/timeline/submission-record.js';
import { summaryOf } from '../../core/timeline/summary.js';
import { type Clock, systemClock } from '../../runtime/clock.js';
import { sortTime } from '../store.js';
import { SubmissionRecords } from './submission-records.js';

const [OF_SUBMISSION, OF_STAGE] = [dimensionsFrom('submission'), dimensionsFrom('stage')];
/** A dimension of time needs no column, since it follows from `time_ms`. */
export const DIMENSION_COLUMNS = [...OF_SUBMISSION, ...OF_STAGE];
const STAGE_COLUMNS = [
  'key',
  'id',
  'name',
  'time_ms',
  'outcome',
  'duration_s',
  'model',
  'status',
  ...DIMENSION_COLUMNS,
];

const STATEMENTS = {
  putEvent: `
    INSERT INTO events (id, version, time_ms, kind, submission, stage, message, rest, undated_since_ms)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET version = excluded.version, time_ms = excluded.time_ms, kind = excluded.kind,
      submission = excluded.submission, stage = excluded.stage, message = excluded.message, rest = excluded.rest,
      undated_since_ms = excluded.undated_since_ms
    WHERE excluded.version > version`,
  dropEvent: 'DELETE FROM events WHERE id = ?',
  correctEvent: 'UPDATE events SET submission = ?, stage = ? WHERE id = ?',
  keys: 'SELECT key FROM dossiers',
  // Where a row's other columns are as they were, updating its JSON alone leaves the pages of its indexes unwritten.
  updateSubmission:
    'UPDATE submissions SET submission = ? WHERE (key, time_ms, developer, model, status) IS (?, ?, ?, ?, ?)',
  updateSummary:
    'UPDATE summaries SET summary = ? WHERE (key, result, cause, owner, is_up) IS (?, ?, ?, ?, ?)',
  putSubmission: 'INSERT OR REPLACE INTO submissions VALUES (?, ?, ?, ?, ?, ?)',
  dropSubmission: 'DELETE FROM submissions WHERE key = ?',
  putSummary: 'INSERT OR REPLACE INTO summaries VALUES (?, ?, ?, ?, ?, ?)',
  dropSummary: 'DELETE FROM summaries WHERE key = ?',
  getStages: `SELECT ${STAGE_COLUMNS.join()} FROM stages WHERE key = ?`,
  putStage: `INSERT OR REPLACE INTO stages (${STAGE_COLUMNS.join()}) VALUES (${STAGE_COLUMNS.map(() => '?').join()})`,
  putRecord: `
    INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (kind, id) DO UPDATE SET version = excluded.version, time_ms = excluded.time_ms, name = excluded.name,
      state = excluded.state, submission = excluded.submission, record = excluded.record
    WHERE excluded.version >= version`,
  dropStage: 'DELETE FROM stages WHERE key = ? AND id = ?',
};

/** The values of `putEvent`. */
export type EventRow = (string | number | null)[];

export function rowOf(event: LogEvent, clock: Clock): EventRow {
  const { id, kind, submission, stage, message } = event;
  const { time, time_source, job, level, data, stream, pod, tag, original, cut, after } = event;
  const rest = JSON.stringify({
    time,
    time_source,
    job,
    level,
    data,
    stream,
    pod,
    tag,
    original,
    cut,
    after,
  });
  const undatedSince = time === null ? clock.now() : null;
  return [id, versionOf(event), sortTime(time), kind, submission, stage, message, rest, undatedSince];
}

/** Applies batches to the embedded store. The caller holds the transaction. */
export class SqliteWriter {
  private readonly run: Record<keyof typeof STATEMENTS, Statement>;
  private readonly records: SubmissionRecords;

  constructor(
    database: Database,
    private readonly clock: Clock = systemClock,
  ) {
    const prepared = Object.entries(STATEMENTS).map(([name, sql]) => [name, database.prepare(sql)]);
    this.run = Object.fromEntries(prepared) as typeof this.run;
    this.records = new SubmissionRecords(database);
  }

  /** `rows` stand in for the batch's events, where another thread has made them. */
  apply(batch: Batch, rows: EventRow[] = batch.events.map((event) => rowOf(event, this.clock))): void {
    const { corrections, observations, amendments = [], records = [] } = batch;
    for (const { id } of amendments) this.run.dropEvent.run(id);
    for (const row of [...rows, ...amendments.map((event) => rowOf(event, this.clock))])
      this.run.putEvent.run(...row);
    for (const { event, submission, stage } of corrections)
      this.run.correctEvent.run(submission, stage, event[0]);
    for (const [key, arrivals] of groupByKey(observations)) this.addObservations(key, arrivals);
    for (const record of records) {
      const { kind, id, version, time, name, state, submission } = record;
      const about = submission?.key ?? null;
      this.run.putRecord.run(kind, id, version, sortTime(time), name, state, about, JSON.stringify(record));
    }
  }

  submissionRecord(key: string): SubmissionRecord | null {
    return this.records.get(key)?.record ?? null;
  }

  /** Derives the rows of every submission and stage again. */
  rewriteRows(): void {
    for (const key of this.run.keys.pluck().all() as string[])
      this.putRows(this.submissionRecord(key) ?? emptyRecord(key));
  }

  private addObservations(key: string, arrivals: Observation[]): void {
    const held = this.records.get(key);
    const before = held?.record ?? emptyRecord(key);
    const record = withinLimits(withObservations(before, arrivals));
    if (record === before) return;

    const timeline = this.putRows(record);
    const activeAt = (timeline && lastActivityOf(timeline)) ?? this.clock.now();
    if (timeline === null && isProvisional(key)) this.records.drop(key);
    else this.records.put(held, record, activeAt);
  }

  private putRows(record: SubmissionRecord): Timeline | null {
    const { key } = record;
    if (!hasEvidence(record)) {
      this.run.dropSubmission.run(key);
      this.run.dropSummary.run(key);
      this.putStages(key, []);
      return null;
    }

    const timeline = reconcile(record);
    const { submission } = timeline;
    const { time, developer, model, status, cause, owner } = submission;
    if (!isProvisional(key)) {
      this.putRow('Submission', [key, sortTime(time), developer, model, status], submission);
      const summary = summaryOf(timeline);
      const isUp = Number(summary.service !== null);
      this.putRow('Summary', [key, summary.result, cause, owner, isUp], summary);
    }
    const shared = [model, status, ...OF_SUBMISSION.map((name) => submission[name])];
    const stages = factsOf(timeline, 'stage').map((fact) => {
      const own = [key, fact.id, fact.name, sortTime(fact.time), fact.outcome, fact.duration_s];
      return [...own, ...shared, ...OF_STAGE.map((name) => fact.details[name])];
    });
    this.putStages(key, stages);
    return timeline;
  }

  private putRow(table: 'Submission' | 'Summary', columns: unknown[], body: object): void {
    const json = JSON.stringify(body);
    if (this.run[`update${table}`].run(json, ...columns).changes === 0)
      this.run[`put${table}`].run(...columns, json);
  }

  /** Writes only the rows that differ, since each is on a page of its own in the index by name. */
  private putStages(key: string, rows: unknown[][]): void {
    const stored = new Map((this.run.getStages.raw().all(key) as unknown[][]).map((row) => [row[1], row]));
    for (const row of rows) {
      const before = stored.get(row[1]);
      stored.delete(row[1]);
      if (row.some((value, at) => value !== before?.[at])) this.run.putStage.run(...row);
    }
    for (const id of stored.keys()) this.run.dropStage.run(key, id);
  }
}
