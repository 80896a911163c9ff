import type { Database } from 'better-sqlite3';
import { type Dimension, FILTER_DIMENSIONS } from '../../core/model/dimensions.js';
import { StagewatchError } from '../../core/model/errors.js';
import type { LogEvent } from '../../core/model/events.js';
import type { Batch, SubmissionRecord } from '../../core/model/observations.js';
import type { RecordFilter, RecordKind, StoredRecord } from '../../core/model/records.js';
import type { SubmissionSummary } from '../../core/model/summary.js';
import type { Submission } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import type { StageTally } from '../../core/stats/stage-statistics.js';
import type { Clock } from '../../runtime/clock.js';
import { searchWords } from '../search-words.js';
import type {
  Cutoffs,
  EventFilter,
  EventSlice,
  Filter,
  Refusal,
  Removed,
  Slice,
  StageFilter,
  Store,
} from '../store.js';
import { checkPages } from './database.js';
import { refuseIfDamaged, translated } from './faults.js';
import { pathOf } from './read-only.js';
import { removeSubmission } from './removal.js';
import { expire } from './retention.js';
import { addTallying, sqlOf, stageTallies } from './tallies.js';
import { SqliteWriter } from './writer.js';

/** A condition and its values. It is left out if the first of them is undefined. */
type Condition = [sql: string, ...values: (string | number | undefined)[]];

type EventRow = Pick<LogEvent, 'id' | 'kind' | 'submission' | 'stage' | 'message'> & { rest: string };

const ROWS_PER_TIME_CHECK = 1009;
const SELECT_EVENTS = 'SELECT id, kind, submission, stage, message, rest FROM events';

/** The embedded store. */
export class SqliteStore implements Store {
  readonly location: string;
  readonly writer: SqliteWriter;
  /** No index serves a search of events' text, so a service stops one that takes longer than this. */
  searchLimitMs = Infinity;
  private searchBegan = 0;

  constructor(
    private readonly database: Database,
    clock?: Clock,
  ) {
    this.location = pathOf(database);
    this.writer = new SqliteWriter(database, clock);
    addTallying(database);
    database.function('in_time', () => this.checkSearchTime());
  }

  prepare(): Promise<void> {
    return Promise.resolve();
  }

  async write(batch: Batch): Promise<Refusal[]> {
    await this.attempt(() => {
      this.database.transaction(() => this.writer.apply(batch)).immediate();
    });
    return [];
  }

  refresh(): Promise<void> {
    return Promise.resolve();
  }

  async ping(): Promise<void> {
    refuseIfDamaged(this.location);
    await this.select('SELECT 1 FROM dossiers', [], 'LIMIT 1');
  }

  checkPages(): Promise<void> {
    return this.attempt(() => checkPages(this.database));
  }

  submissionRecord(key: string): Promise<SubmissionRecord | null> {
    return this.attempt(() => this.writer.submissionRecord(key));
  }

  submissions(filter: Filter, slice: Slice): Promise<Submission[]> {
    return this.newestFirst('submission', filter, slice);
  }

  summaries(filter: Filter, slice: Slice): Promise<SubmissionSummary[]> {
    return this.newestFirst(
      '(SELECT summary FROM summaries WHERE summaries.key = submissions.key)',
      filter,
      slice,
    );
  }

  submissionKeys(filter: Filter): Promise<string[]> {
    return this.column('SELECT key FROM submissions', ofSubmissions(filter), 'ORDER BY key');
  }

  async events(filter: EventFilter, { limit, after, order }: EventSlice): Promise<LogEvent[]> {
    const [beyond, direction] = order === 'newest' ? ['<', 'DESC'] : ['>', 'ASC'];
    this.searchBegan = performance.now();
    const rows = await this.select<EventRow>(
      SELECT_EVENTS,
      [
        ...inPeriod(filter),
        oneOf('submission', filter.submissions),
        ['kind = ?', filter.kind],
        ['id = ?', filter.id],
        // As a list, so that the planner does not walk the whole index of times.
        ['rowid IN (SELECT rowid FROM events WHERE rowid > ?)', filter.storedAfter],
        // An event's id is its stream, a colon and its position.
        ["id > ? || ':' AND id < ? || ';'", filter.stream, filter.stream],
        ['stage = ?', filter.stage],
        [
          `(rowid % ${ROWS_PER_TIME_CHECK} OR in_time()) AND instr(lower(message), lower(?)) > 0`,
          filter.search,
        ],
        [`time_ms ${beyond}= ? AND (time_ms, id) ${beyond} (?, ?)`, after?.[0], after?.[0], after?.[1]],
      ],
      `ORDER BY time_ms ${direction}, id ${direction} LIMIT ${limit}`,
    );
    return rows.map(eventOf);
  }

  async eventMark(): Promise<number> {
    return Number(await this.column('SELECT coalesce(max(rowid), 0) FROM events', [], ''));
  }

  async eventsAfter(id: string, limit: number): Promise<LogEvent[]> {
    const rows = await this.select<EventRow>(SELECT_EVENTS, [['id > ?', id]], `ORDER BY id LIMIT ${limit}`);
    return rows.map(eventOf);
  }

  async submissionRecordsAfter(key: string, limit: number): Promise<SubmissionRecord[]> {
    const keys = await this.column(
      'SELECT key FROM dossiers',
      [['key > ?', key]],
      `ORDER BY key LIMIT ${limit}`,
    );
    return this.attempt(() => keys.flatMap((each) => this.writer.submissionRecord(each) ?? []));
  }

  runningKeys(): Promise<string[]> {
    const running = "SELECT DISTINCT key FROM stages INDEXED BY running_stages WHERE outcome = 'running'";
    return this.column(running, [], 'ORDER BY key');
  }

  records<Body>(
    kind: RecordKind,
    filter: RecordFilter,
    { limit, after }: Slice,
  ): Promise<StoredRecord<Body>[]> {
    const [isOwn, keys] = oneOf('submission', filter.submissions);
    const isUndecided = "json_array_length(record, '$.body.candidates') > 0";
    return this.selectRecords(
      kind,
      [
        ...inPeriod(filter),
        [filter.orUndecided === true ? `(${isOwn} OR ${isUndecided})` : isOwn, keys],
        ['name = ?', filter.name],
        ['state = ?', filter.state],
        ['(time_ms, id) < (?, ?)', after?.[0], after?.[1]],
      ],
      `ORDER BY time_ms DESC, id DESC LIMIT ${limit}`,
    );
  }

  recordsById<Body>(kind: RecordKind, ids: string[]): Promise<StoredRecord<Body>[]> {
    return this.selectRecords(kind, [oneOf('id', ids)], '');
  }

  remove(key: string): Promise<Removed> {
    return this.attempt(() => this.database.transaction(removeSubmission).immediate(this.database, key));
  }

  expire(cutoffs: Cutoffs): Promise<void> {
    return expire(this.database, cutoffs);
  }

  stageTallies(filter: StageFilter, grouping: Dimension | null): Promise<StageTally[]> {
    const [where, ...values] = whereOf(ofStages(filter));
    const unindexed = ['developer', 'model', 'status', 'search', ...FILTER_DIMENSIONS] as const;
    const isIndexed = unindexed.every((name) => name === 'model_size' || filter[name] === undefined);
    return this.attempt(() => stageTallies(this.database, where, values, grouping, isIndexed));
  }

  close(): Promise<void> {
    this.database.close();
    return Promise.resolve();
  }

  private async newestFirst<Item>(json: string, filter: Filter, { limit, after }: Slice): Promise<Item[]> {
    const rows = await this.column(
      `SELECT ${json} FROM submissions`,
      [...ofSubmissions(filter), ['(time_ms, key) < (?, ?)', after?.[0], after?.[1]]],
      `ORDER BY time_ms DESC, key DESC LIMIT ${limit}`,
    );
    return rows.map((row) => JSON.parse(row) as Item);
  }

  private checkSearchTime(): 1 {
    if (performance.now() - this.searchBegan <= this.searchLimitMs) return 1;
    throw new StagewatchError(
      'bad_input',
      `The search was stopped after ${this.searchLimitMs / SECOND} s. Narrow it with submission, since or until, or run \`stagewatch events --search\`, which has no time limit.`,
    );
  }

  private async selectRecords<Body>(
    kind: RecordKind,
    conditions: Condition[],
    tail: string,
  ): Promise<StoredRecord<Body>[]> {
    const rows = await this.column('SELECT record FROM records', [['kind = ?', kind], ...conditions], tail);
    return rows.map((json) => JSON.parse(json) as StoredRecord<Body>);
  }

  private column(head: string, conditions: Condition[], tail: string): Promise<string[]> {
    return this.select(head, conditions, tail, true);
  }

  private select<Row>(head: string, conditions: Condition[], tail: string, pluck = false): Promise<Row[]> {
    const [where, ...values] = whereOf(conditions);
    const sql = `${head} ${where} ${tail}`;
    return this.attempt(() => this.database.prepare<unknown[], Row>(sql).pluck(pluck).all(values));
  }

  private attempt<Result>(work: () => Result): Promise<Result> {
    return new Promise((resolve) => resolve(translated(this.location, work)));
  }
}

function eventOf({ id, kind, submission, stage, message, rest }: EventRow): LogEvent {
  const { time, time_source, job, level, ...others } = JSON.parse(rest) as Omit<LogEvent, keyof EventRow>;
  return { id, kind, time, time_source, submission, stage, job, level, message, ...others };
}

function whereOf(conditions: Condition[]): Condition {
  const given = conditions.filter(([, value]) => value !== undefined);
  const where = given.length === 0 ? '' : `WHERE ${given.map(([sql]) => sql).join(' AND ')}`;
  return [where, ...given.flatMap(([, ...own]) => own)];
}

function oneOf(column: string, values: string[] | undefined): Condition {
  return [`${column} IN (SELECT value FROM json_each(?))`, values && JSON.stringify(values)];
}

/** What has no time is in no period. */
function inPeriod({ since, until }: Filter): Condition[] {
  return [
    ['time_ms >= ? AND time_ms <> 0', since],
    ['time_ms < ? AND time_ms <> 0', until],
  ];
}

function aboutSubmission({ developer, model, versions = [], status, search }: Filter): Condition[] {
  const isFound = 'instr(key, ?) OR instr(lower(developer), lower(?)) OR instr(lower(model), lower(?))';
  return [
    ['developer = ? COLLATE NOCASE', developer],
    [
      '(instr(lower(model), lower(?)) > 0 OR key IN (SELECT value FROM json_each(?)))',
      model,
      JSON.stringify(versions),
    ],
    ['status = ?', status],
    ...searchWords(search).map(({ key, text }): Condition => [`(${isFound})`, key, text, text]),
  ];
}

function ofStages(filter: StageFilter): Condition[] {
  return [
    ...inPeriod(filter),
    ...aboutSubmission(filter),
    ['name = ?', filter.stage],
    ['outcome = ?', filter.outcome],
    ['duration_s >= ?', filter.least_s],
    ...FILTER_DIMENSIONS.map((name): Condition => [`${sqlOf(name)} = ?`, filter[name]]),
  ];
}

function ofSubmissions(filter: Filter): Condition[] {
  const hasStage = 'EXISTS (SELECT 1 FROM stages WHERE stages.key = submissions.key AND name = ?)';
  const [where, ...values] = whereOf(ofStages(filter.having ?? {}));
  const [summarised, ...wanted] = whereOf([
    ['is_up = ?', filter.service && 1],
    ['result = ?', filter.result],
    ['cause = ?', filter.cause],
    ['owner = ?', filter.owner],
  ]);
  return [
    ...inPeriod(filter),
    ...aboutSubmission(filter),
    [hasStage, filter.stage],
    [`key IN (SELECT key FROM stages ${where})`, ...values],
    [`key IN (SELECT key FROM summaries ${summarised})`, ...wanted],
    ['(model IS NULL) = ?', filter.hasNoModel && 1],
  ];
}
