import type { Client, estypes } from '@elastic/elasticsearch';
import type { Check } from '../../core/model/check.js';
import type { LogEvent } from '../../core/model/events.js';
import type { Batch, SubmissionRecord } from '../../core/model/observations.js';
import type { RecordFilter, RecordKind, StoredRecord } from '../../core/model/records.js';
import type { Submission } from '../../core/model/timeline.js';
import type {
  Cutoffs,
  EventFilter,
  Filter,
  Grouping,
  Refusal,
  Slice,
  StageFilter,
  StageTally,
  Store,
} from '../store.js';
import { fromStored } from '../stored-names.js';
import { connect, type ElasticsearchOptions, explained, locationOf } from './connection.js';
import { type EventDocument, eventOf } from './documents.js';
import { Indices } from './indices.js';
import { eventQuery, factQuery, holdsText, recordQuery, SORT_TIME } from './queries.js';
import { expire } from './retention.js';
import { checkSetUp, install, readFormat } from './set-up.js';
import { type Sources, type StageIndex, stageTallies, termsOf } from './tallies.js';
import { ElasticsearchWriter, type SubmissionDocument } from './writer.js';

const PAGE = 1000;
const BUCKETS = 10_000;
const PING_TIMEOUT_MS = 2000;

type RecordDocument<Body> = { stagewatch: { record: StoredRecord<Body> } };
type Bucket<Key> = { key: Key; doc_count: number };

/** Elasticsearch or OpenSearch. It connects on first use, so a service can start while the server is down. */
export class ElasticsearchStore implements Store {
  readonly location: string;
  private readonly indices: Indices;
  private connection: Promise<Client> | null = null;
  private isInstalled = false;

  constructor(private readonly options: ElasticsearchOptions) {
    this.location = locationOf(options.url);
    this.indices = new Indices(options.indexPrefix);
  }

  prepare(): Promise<void> {
    return this.using(async (client) => {
      if (!this.isInstalled) await install(client, this.indices, this.location);
      this.isInstalled = true;
    });
  }

  async write(batch: Batch): Promise<Refusal[]> {
    await this.prepare();
    try {
      return await this.using((client) => new ElasticsearchWriter(client, this.indices).write(batch));
    } catch (error) {
      // The server that comes back may be an empty one.
      this.isInstalled = false;
      throw error;
    }
  }

  async refresh(): Promise<void> {
    const { allEvents, submissionRecords, allFacts, allRecords } = this.indices;
    const index = [allEvents, submissionRecords, ...allFacts, ...allRecords];
    await this.using((client) => client.indices.refresh({ index, ignore_unavailable: true }));
  }

  async ping(): Promise<void> {
    await this.using((client) => client.info({}, { requestTimeout: PING_TIMEOUT_MS }));
  }

  async submissionRecord(key: string): Promise<SubmissionRecord | null> {
    const found = await this.using((client) =>
      client.get<SubmissionDocument>({ index: this.indices.submissionRecords, id: key }, { ignore: [404] }),
    );
    return found._source ? fromStored(found._source.dossier) : null;
  }

  async submissions(filter: Filter, { limit, after }: Slice): Promise<Submission[]> {
    const { hits } = await this.search<{ stagewatch: { record: Submission } }>({
      index: this.indices.ofFact('submission'),
      query: await this.submissionQuery(filter),
      sort: [{ [SORT_TIME]: 'desc' }, { 'submission.key': 'desc' }],
      search_after: after,
      size: limit,
    });
    return hits.hits.flatMap((hit) => hit._source?.stagewatch.record ?? []);
  }

  async submissionKeys(filter: Filter): Promise<string[]> {
    return this.keysIn(this.indices.ofFact('submission'), await this.submissionQuery(filter));
  }

  async events(filter: EventFilter, { limit, after }: Slice): Promise<LogEvent[]> {
    const found: LogEvent[] = [];
    const size = filter.search === undefined ? limit : Math.max(limit, PAGE);
    for (let search_after: estypes.SortResults | undefined = after; found.length < limit;) {
      const { hits }: estypes.SearchResponse<EventDocument> = await this.search({
        index: this.indices.allEvents,
        query: eventQuery(filter),
        sort: [{ [SORT_TIME]: 'asc' }, { 'event.id': 'asc' }],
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

  async eventsAfter(id: string, limit: number): Promise<LogEvent[]> {
    const request = {
      index: this.indices.allEvents,
      sort: [{ 'event.id': 'asc' as const }],
      search_after: [id],
      size: limit,
    };
    return (await this.search<EventDocument>(request)).hits.hits
      .flatMap((hit) => hit._source ?? [])
      .map(eventOf);
  }

  async submissionRecordsAfter(key: string, limit: number): Promise<SubmissionRecord[]> {
    const { hits } = await this.search<SubmissionDocument>({
      index: this.indices.submissionRecords,
      sort: [{ key: 'asc' }],
      search_after: [key],
      size: limit,
    });
    return hits.hits.flatMap(({ _source }) => (_source ? fromStored(_source.dossier) : []));
  }

  async runningKeys(): Promise<string[]> {
    const buckets = await this.distinct<{ key: string }>(
      this.indices.submissionRecords,
      { term: { running: true } },
      { key: termsOf('key') },
    );
    return buckets.map((bucket) => bucket.key.key);
  }

  async records<Body>(
    kind: RecordKind,
    filter: RecordFilter,
    { limit, after }: Slice,
  ): Promise<StoredRecord<Body>[]> {
    const { hits } = await this.search<RecordDocument<Body>>({
      index: this.indices.ofRecord(kind),
      query: recordQuery(filter),
      sort: [{ [SORT_TIME]: 'desc' }, { 'event.id': 'desc' }],
      search_after: after,
      size: limit,
    });
    return hits.hits.flatMap((hit) => hit._source?.stagewatch.record ?? []);
  }

  async recordsById<Body>(kind: RecordKind, ids: string[]): Promise<StoredRecord<Body>[]> {
    if (ids.length === 0) return [];
    const { docs } = await this.using((client) =>
      client.mget<RecordDocument<Body>>({ index: this.indices.ofRecord(kind), ids }),
    );
    return docs.flatMap((doc) => ('_source' in doc ? (doc._source?.stagewatch.record ?? []) : []));
  }

  expire(cutoffs: Cutoffs): Promise<void> {
    return this.using((client) => expire(client, this.indices, cutoffs));
  }

  checkSetUp(): Promise<Check[]> {
    return this.using((client) => checkSetUp(client, this.indices, this.location));
  }

  stageTallies(filter: StageFilter, grouping: Grouping | null): Promise<StageTally[]> {
    const index = this.indices.ofFact('stage');
    const stages: StageIndex = {
      count: async (query) =>
        (await this.using((client) => client.count({ index, query, ignore_unavailable: true }))).count,
      distinct: (query, sources) => this.distinct(index, query, sources),
    };
    return stageTallies(stages, factQuery(filter, 'stage.name'), grouping, filter.stage !== undefined);
  }

  async close(): Promise<void> {
    const client = await this.connection?.catch(() => null);
    this.connection = null;
    await client?.close();
  }

  private async submissionQuery({ having, ...filter }: Filter): Promise<estypes.QueryDslQueryContainer> {
    const keys = having && (await this.keysIn(this.indices.ofFact('stage'), factQuery(having, 'stage.name')));
    return factQuery(filter, 'stagewatch.stages', keys);
  }

  private async keysIn(index: string, query: estypes.QueryDslQueryContainer): Promise<string[]> {
    const buckets = await this.distinct<{ key: string }>(index, query, { key: termsOf('submission.key') });
    return buckets.map((bucket) => bucket.key.key);
  }

  /** Every combination of the fields' values, with its exact count. */
  private async distinct<Key>(
    index: string,
    query: estypes.QueryDslQueryContainer,
    fields: Sources,
  ): Promise<Bucket<Key>[]> {
    const sources = Object.entries(fields).map(([name, source]) => ({ [name]: source }));
    const buckets: Bucket<Key>[] = [];
    for (let after: estypes.AggregationsCompositeAggregateKey | undefined; ;) {
      const { aggregations } = await this.search({
        index,
        query,
        size: 0,
        aggs: { all: { composite: { sources, size: BUCKETS, after } } },
      });
      const page = aggregations?.all as { buckets: Bucket<Key>[]; after_key?: typeof after } | undefined;
      buckets.push(...(page?.buckets ?? []));
      if (page === undefined || page.buckets.length < BUCKETS) return buckets;
      after = page.after_key;
    }
  }

  private search<Document>(request: estypes.SearchRequest): Promise<estypes.SearchResponse<Document>> {
    const strictly = {
      ignore_unavailable: true,
      allow_partial_search_results: false,
      track_total_hits: false,
    };
    return this.using((client) => client.search<Document>({ ...request, ...strictly }));
  }

  private async using<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    try {
      this.connection ??= this.open();
      return await work(await this.connection);
    } catch (error) {
      throw explained(error, this.location);
    }
  }

  private async open(): Promise<Client> {
    let client: Client | undefined;
    try {
      client = await connect(this.options);
      await readFormat(client, this.indices, this.location);
      return client;
    } catch (error) {
      this.connection = null;
      await client?.close();
      throw error;
    }
  }
}
