import type { Client, estypes } from '@elastic/elasticsearch';
import type { Check } from '../../core/model/check.js';
import type { Dimension } from '../../core/model/dimensions.js';
import { StagewatchError } from '../../core/model/errors.js';
import { type LogEvent, refOf } from '../../core/model/events.js';
import type { Batch, SubmissionRecord } from '../../core/model/observations.js';
import type { RecordFilter, RecordKind, StoredRecord } from '../../core/model/records.js';
import type { SubmissionSummary } from '../../core/model/summary.js';
import type { Submission } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import type { StageTally } from '../../core/stats/stage-statistics.js';
import { type Clock, systemClock } from '../../runtime/clock.js';
import { upgradeIndices } from '../migrations/elasticsearch.js';
import { DEFAULT_UPGRADE } from '../migrations/index.js';
import { latestFormat, type Upgrade } from '../migrations/migration.js';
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
import { fromStored } from '../stored-names.js';
import { checkSetUp } from './check.js';
import { connect, type ElasticsearchOptions, explained, indexError, locationOf } from './connection.js';
import { type EventDocument, eventOf } from './documents.js';
import { documentId, Indices, recordId } from './indices.js';
import { install, restartSubmissionRecords } from './install.js';
import { eventQuery, factQuery, holdsText, type Query, recordQuery, SORT_TIME } from './queries.js';
import { removeSubmission } from './removal.js';
import { expire } from './retention.js';
import { readFormat, type Target } from './set-up.js';
import { type Sources, type StageIndex, stageTallies, termsOf } from './tallies.js';
import { ElasticsearchWriter, type SubmissionDocument } from './writer.js';

/** A search of messages reads at least this many at a time, since most may not match. */
const SCANNED_AT_ONCE = 1000;
const BUCKETS = 10_000;
/** A document may wait this long for a refresh, with some room for a writer whose clock is behind. */
const UNREFRESHED_MS = 40 * SECOND;
const PING_TIMEOUT_MS = 2 * SECOND;

type RecordDocument<Body> = { stagewatch: { record: StoredRecord<Body> } };
type Bucket<Key> = { key: Key; doc_count: number };

/** Elasticsearch or OpenSearch. It connects on first use, so a service can start while the server is down. */
export class ElasticsearchStore implements Store {
  readonly location: string;
  private readonly indices: Indices;
  private connection: Promise<Client> | null = null;
  private isInstalled = false;
  /** Until the indices have been set up, a missing one means an empty store and is no fault. */
  private isReadable = false;
  /** The indices that were written since the last refresh. Null stands for all, since other processes write too. */
  private written: Set<string> | null = null;
  private readonly factsWritten = new Map<string, number>();
  private refreshing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly options: ElasticsearchOptions,
    private readonly upgrade: Partial<Upgrade> = {},
    private readonly clock: Clock = systemClock,
  ) {
    this.location = locationOf(options.url);
    this.indices = new Indices(options.indexPrefix);
  }

  async prepare(): Promise<void> {
    if (this.isInstalled) return;
    await this.connected(async (target) => {
      await upgradeIndices(target, this.clock);
      await install(target, this.clock);
    });
    this.isInstalled = this.isReadable = true;
  }

  async write(batch: Batch): Promise<Refusal[]> {
    await this.prepare();
    const refusals = await this.writing((client) =>
      new ElasticsearchWriter(client, this.indices, this.clock, this.factsWritten).write(batch),
    );
    for (const index of this.writtenBy(batch, refusals)) this.written?.add(index);
    return refusals;
  }

  async refresh(): Promise<void> {
    const { indices } = this;
    const index = [
      ...(this.written ?? [indices.allEvents, ...this.timelineIndices(), indices.ofRecord('alert')]),
    ];
    this.written = new Set();
    // A write makes a deleted index again, but without its aliases. So this is where a writer finds it gone.
    const refresh = (client: Client): Promise<unknown> =>
      client.indices.refresh({ index, ignore_unavailable: !this.isReadable });
    // One that is under way may hold what this caller wrote.
    this.refreshing = this.refreshing.catch(() => null).then(() => index.length > 0 && this.writing(refresh));
    await this.refreshing;
  }

  /** Lets `reprocess` fill the index of submission records again, if it is gone. */
  restartSubmissionRecords(): Promise<void> {
    return this.connected((target) => restartSubmissionRecords(target, this.clock));
  }

  async ping(): Promise<void> {
    await this.using((client) => client.info({}, { requestTimeout: PING_TIMEOUT_MS }));
  }

  async submissionRecord(key: string): Promise<SubmissionRecord | null> {
    const [found] = await this.byId<SubmissionDocument>(this.indices.submissionRecords, [key]);
    return found ? fromStored(found.dossier) : null;
  }

  async submissions(filter: Filter, slice: Slice): Promise<Submission[]> {
    return this.newestFirst(
      this.indices.ofFact('submission'),
      await this.submissionQuery(filter),
      'submission.key',
      slice,
    );
  }

  async summaries(filter: Filter, slice: Slice): Promise<SubmissionSummary[]> {
    const query = await this.submissionQuery(filter);
    return this.newestFirst(this.indices.ofFact('submission'), query, 'submission.key', slice, 'fleet');
  }

  async submissionKeys(filter: Filter): Promise<string[]> {
    return this.keysIn(this.indices.ofFact('submission'), await this.submissionQuery(filter));
  }

  async events(filter: EventFilter, { limit, after, order }: EventSlice): Promise<LogEvent[]> {
    const direction = order === 'newest' ? 'desc' : 'asc';
    const found: LogEvent[] = [];
    const size = filter.search === undefined ? limit : Math.max(limit, SCANNED_AT_ONCE);
    for (let search_after: estypes.SortResults | undefined = after; found.length < limit;) {
      const { hits }: estypes.SearchResponse<EventDocument> = await this.search({
        index: this.indices.allEvents,
        query: eventQuery(filter),
        sort: [{ [SORT_TIME]: direction }, { 'event.id': direction }],
        search_after,
        size,
      });
      const documents = hits.hits.flatMap((hit) => hit._source ?? []);
      found.push(...documents.filter(({ message }) => holdsText(message, filter.search)).map(eventOf));
      if (documents.length < size) break;
      search_after = hits.hits.at(-1)?.sort;
    }
    return found.slice(0, limit);
  }

  eventMark(): Promise<number> {
    return Promise.resolve(Math.floor(this.clock.now()) - UNREFRESHED_MS);
  }

  async eventsAfter(id: string, limit: number): Promise<LogEvent[]> {
    return (await this.inOrder<EventDocument>(this.indices.allEvents, 'event.id', id, limit)).map(eventOf);
  }

  async submissionRecordsAfter(key: string, limit: number): Promise<SubmissionRecord[]> {
    const found = await this.inOrder<SubmissionDocument>(this.indices.submissionRecords, 'key', key, limit);
    return found.map(({ dossier }) => fromStored(dossier));
  }

  runningKeys(): Promise<string[]> {
    return this.keysIn(this.indices.submissionRecords, { term: { running: true } }, 'key');
  }

  records<Body>(kind: RecordKind, filter: RecordFilter, slice: Slice): Promise<StoredRecord<Body>[]> {
    return this.newestFirst(this.indices.ofRecord(kind), recordQuery(filter), 'event.id', slice);
  }

  async recordsById<Body>(kind: RecordKind, ids: string[]): Promise<StoredRecord<Body>[]> {
    if (ids.length === 0) return [];
    const own = ids.map((id) => recordId(kind, id));
    const found = await this.byId<RecordDocument<Body>>(this.indices.ofRecord(kind), own);
    return found.map(({ stagewatch }) => stagewatch.record);
  }

  async remove(key: string): Promise<Removed> {
    await this.prepare();
    return this.writing((client) => removeSubmission(client, this.indices, key, this.clock));
  }

  expire(cutoffs: Cutoffs): Promise<void> {
    return this.using((client) => expire(client, this.indices, cutoffs));
  }

  checkSetUp(): Promise<Check[]> {
    return this.using((_, target) => checkSetUp(target));
  }

  stageTallies(filter: StageFilter, grouping: Dimension | null): Promise<StageTally[]> {
    const index = this.indices.ofFact('stage');
    const stages: StageIndex = {
      count: async (query) =>
        (await this.using((client) => client.count({ index, query, ignore_unavailable: !this.isReadable })))
          .count,
      distinct: (query, sources) => this.distinct(index, query, sources),
    };
    return stageTallies(stages, factQuery(filter, 'stage.name'), grouping, filter.stage !== undefined);
  }

  async close(): Promise<void> {
    const client = await this.connection?.catch(() => null);
    this.connection = null;
    await client?.close();
  }

  private async submissionQuery({ having, ...filter }: Filter): Promise<Query> {
    const keys = having && (await this.keysIn(this.indices.ofFact('stage'), factQuery(having, 'stage.name')));
    return factQuery(filter, 'stagewatch.stages', keys);
  }

  private async keysIn(index: string, query: Query, field = 'submission.key'): Promise<string[]> {
    const buckets = await this.distinct<{ key: string }>(index, query, { key: termsOf(field) });
    return buckets.map((bucket) => bucket.key.key);
  }

  /** `id` is the field that breaks ties, and `field` the one that holds the item. */
  private async newestFirst<Item>(
    index: string,
    query: Query,
    id: string,
    slice: Slice,
    field: 'record' | 'fleet' = 'record',
  ): Promise<Item[]> {
    const sort: estypes.Sort = [{ [SORT_TIME]: 'desc' }, { [id]: 'desc' }];
    const request = {
      index,
      query,
      sort,
      search_after: slice.after,
      size: slice.limit,
      // Filtering by `_source` would shuffle the item's keys.
      filter_path: `hits.hits._source.stagewatch.${field}`,
    };
    type Found = Partial<estypes.SearchResponse<{ stagewatch: Record<string, Item> }>>;
    const { hits } = (await this.search(request)) as Found;
    return hits?.hits.flatMap(({ _source }) => _source?.stagewatch[field] ?? []) ?? [];
  }

  private async inOrder<Item>(index: string, field: string, after: string, size: number): Promise<Item[]> {
    const { hits } = await this.search<Item>({
      index,
      sort: [{ [field]: 'asc' }],
      search_after: [after],
      size,
    });
    return hits.hits.flatMap(({ _source }) => (_source ? [_source] : []));
  }

  /** Every combination of the fields' values, with its exact count. */
  private async distinct<Key>(index: string, query: Query, fields: Sources): Promise<Bucket<Key>[]> {
    const sources = Object.entries(fields).map(([name, source]) => ({ [name]: source }));
    const buckets: Bucket<Key>[] = [];
    for (let after: estypes.AggregationsCompositeAggregateKey | undefined; ;) {
      const { aggregations } = await this.search({
        index,
        query,
        size: 0,
        aggs: { all: { composite: { sources, size: BUCKETS, after } } },
      });
      const part = aggregations?.all as { buckets: Bucket<Key>[]; after_key?: typeof after } | undefined;
      buckets.push(...(part?.buckets ?? []));
      if (part === undefined || part.buckets.length < BUCKETS) return buckets;
      after = part.after_key;
    }
  }

  private search<Document>(request: estypes.SearchRequest): Promise<estypes.SearchResponse<Document>> {
    return this.using((client) =>
      client.search<Document>({
        ...request,
        ignore_unavailable: !this.isReadable,
        // Otherwise a closed month is passed over in silence.
        expand_wildcards: ['open', 'closed'],
        allow_partial_search_results: false,
        track_total_hits: false,
      }),
    );
  }

  private async byId<Document>(index: string, ids: string[]): Promise<Document[]> {
    const { docs } = await this.using((client) => client.mget<Document>({ index, ids: ids.map(documentId) }));
    return docs.flatMap((doc) => {
      if ('error' in doc && this.isReadable) throw indexError(doc.error, doc._index);
      return '_source' in doc ? (doc._source ?? []) : [];
    });
  }

  private timelineIndices(): string[] {
    return [this.indices.submissionRecords, this.indices.ofFact('submission')];
  }

  private writtenBy(batch: Batch, refusals: Refusal[]): string[] {
    const { events, corrections, observations, amendments = [], records = [] } = batch;
    const refused = new Set(refusals.map(({ id }) => id));
    const refs = [...[...events, ...amendments].map(refOf), ...corrections.map(({ event }) => event)];
    return [
      ...refs.filter(([id]) => !refused.has(id)).map((ref) => this.indices.ofEvent(ref)),
      ...(observations.length > 0 ? this.timelineIndices() : []),
      ...records.map(({ kind }) => this.indices.ofRecord(kind)),
    ];
  }

  /** After a failure nothing is taken for granted: the server that comes back may be an empty one. */
  private async writing<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    try {
      return await this.using(work);
    } catch (error) {
      this.isInstalled = false;
      this.written = null;
      throw error;
    }
  }

  /** Only a writer upgrades the indices. Until it has, each query looks at their format again. */
  private using<Result>(work: (client: Client, target: Target) => Promise<Result>): Promise<Result> {
    return this.connected(async (target) => {
      const record = this.isReadable ? null : await readFormat(target);
      if (record !== null && record.format < latestFormat(target)) {
        throw new StagewatchError(
          'unavailable',
          `The indices ${target.name} have the older store format ${record.format}. Start a writer of this version, which upgrades them.`,
        );
      }
      if (record !== null) this.isReadable = true;
      return work(target.client, target);
    });
  }

  private async connected<Result>(work: (target: Target) => Promise<Result>): Promise<Result> {
    const { indices, location, upgrade } = this;
    try {
      const client = await (this.connection ??= connect(this.options).catch((error: unknown) => {
        this.connection = null;
        throw error;
      }));
      return await work({
        ...DEFAULT_UPGRADE,
        ...upgrade,
        client,
        indices,
        name: `${indices.prefix}-* at ${location}`,
      });
    } catch (error) {
      throw explained(error, location);
    }
  }
}
