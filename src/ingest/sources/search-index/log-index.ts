import type { Client, estypes } from '@elastic/elasticsearch';
import { groupBy } from '../../../core/model/collections.js';
import { messageOf, StagewatchError } from '../../../core/model/errors.js';
import type { JsonObject } from '../../../core/model/json.js';
import { isoTime } from '../../../core/model/time.js';
import { listed } from '../../../core/model/wording.js';
import {
  connect,
  type ElasticsearchOptions,
  explained,
  locationOf,
  statusOf,
} from '../../../storage/elasticsearch/connection.js';
import type { IndexedDocument } from './indexed-lines.js';

export interface IndexOptions {
  pattern: string;
  /** In Lucene's query syntax. */
  filter: string | undefined;
  server: Omit<ElasticsearchOptions, 'indexPrefix'>;
  /** The server is not the store's, so other settings describe it. */
  isForeign: boolean;
}

/** Epoch milliseconds: `since` is included and `until` is not. */
export interface Period {
  since?: number | undefined;
  until?: number | undefined;
}

type Query = estypes.QueryDslQueryContainer;
type Hit = estypes.SearchHit<JsonObject>;

/** A document is read by the first of these that it has. */
const TIME_FIELDS = [
  '@timestamp',
  'timestamp',
  'time',
  'date',
  'ts',
  'observed_timestamp',
  'observedTimestamp',
];
const PAGE_DOCUMENTS = 2000;
const MOST_IN_A_MILLISECOND = 50_000;

/** The indices that a collector writes to. It only ever searches them, and leaves no state on the server. */
export class LogIndex {
  readonly description: string;
  private client: Client | undefined;
  private fields: string[] = [];

  constructor(
    private readonly options: IndexOptions,
    private readonly pageDocuments: number = PAGE_DOCUMENTS,
  ) {
    const { pattern, filter, server } = options;
    this.description = `${pattern}${filter === undefined ? '' : ` (${filter})`} at ${locationOf(server.url)}`;
  }

  /** The date fields that its documents are ordered by. Each collector has its own, and a pattern may cover several. */
  async timeFields(): Promise<string[]> {
    const { pattern } = this.options;
    const { indices, fields } = await this.ask((client) =>
      client.transport.request<estypes.FieldCapsResponse>({
        method: 'GET',
        path: `/${encodeURIComponent(pattern)}/_field_caps`,
        querystring: { fields: TIME_FIELDS.join(), ignore_unavailable: 'true' },
      }),
    );
    const hint = 'GET /_cat/indices lists those that exist.';
    if (indices.length === 0)
      throw new StagewatchError('bad_input', `No open index matches ${this.description}. ${hint}`);
    this.fields = TIME_FIELDS.filter(
      (name) => fields[name] && Object.keys(fields[name]).every((type) => /^date(?:_nanos)?$/.test(type)),
    );
    if (this.fields.length > 0) return this.fields;
    throw new StagewatchError(
      'bad_input',
      `${this.description} has no field named ${listed(TIME_FIELDS, 'or')} that is a date in each of its indices. ` +
        'Narrow the pattern, or export the documents and ingest the file.',
    );
  }

  /** A null field counts the documents that have no time. */
  async count(field: string | null, period: Period): Promise<number> {
    const { hits } = await this.search({ size: 0, track_total_hits: true, query: this.query(field, period) });
    return (hits.total as estypes.SearchTotalHits).value;
  }

  /** How many documents each span of time has, by its start. Empty spans are left out. */
  async histogram(field: string, period: Period, spanMs: number): Promise<Map<number, number>> {
    const { aggregations } = await this.search({
      size: 0,
      query: this.query(field, period),
      aggs: { spans: { date_histogram: { field, fixed_interval: `${spanMs}ms`, min_doc_count: 1 } } },
    });
    const { buckets = [] } = (aggregations?.spans ?? {}) as {
      buckets?: estypes.AggregationsDateHistogramBucket[];
    };
    return new Map(buckets.map(({ key, doc_count }) => [key, doc_count]));
  }

  /** The documents, oldest first. A date field sorts no finer than the millisecond, so a page holds each one whole. */
  async *pages(field: string, period: Period): AsyncGenerator<IndexedDocument[]> {
    let held: Hit[] = [];
    for (let next = this.hitsAfter(field, period, held); ;) {
      const hits = await next;
      const [all, isLast] = [[...held, ...hits], hits.length < this.pageDocuments];
      const lastMs = msOf(all.at(-1));
      held = isLast ? [] : all.filter((hit) => msOf(hit) === lastMs);
      if (held.length > MOST_IN_A_MILLISECOND)
        throw new StagewatchError(
          'too_large',
          `${this.description} has over ${MOST_IN_A_MILLISECOND} documents at ${isoTime(lastMs) ?? ''}. Narrow them with --from-filter.`,
        );
      // The server finds the next page while this one is read.
      if (!isLast) (next = this.hitsAfter(field, { ...period, since: lastMs }, held)).catch(() => undefined);
      const whole = all.slice(0, all.length - held.length);
      if (whole.length > 0)
        yield whole.map((hit) => ({ ms: msOf(hit), arrival: hit._seq_no ?? 0, source: hit._source ?? {} }));
      if (isLast) return;
    }
  }

  async close(): Promise<void> {
    await this.client?.close();
  }

  private async hitsAfter(field: string, period: Period, held: Hit[]): Promise<Hit[]> {
    const seen = [...groupBy(held, (hit) => hit._index)].map(([_index, hits]): Query => ({
      bool: { filter: [{ term: { _index } }, { ids: { values: hits.map(({ _id = '' }) => _id) } }] },
    }));
    const { hits } = await this.search({
      size: this.pageDocuments,
      track_total_hits: false,
      seq_no_primary_term: true,
      query: this.query(field, period, seen),
      sort: [{ [field]: { order: 'asc', numeric_type: 'date', unmapped_type: 'date' } }],
    });
    return hits.hits;
  }

  private query(field: string | null, { since, until }: Period, excluded: Query[] = []): Query {
    const { filter } = this.options;
    const has = (name: string): Query => ({ exists: { field: name } });
    const range = { gte: since, lt: until, format: 'epoch_millis' };
    return {
      bool: {
        filter: [
          ...(field === null ? [] : [has(field), { range: { [field]: range } }]),
          ...(filter === undefined ? [] : [{ query_string: { query: filter } }]),
        ],
        must_not: [
          // A wide pattern also matches the indices of stagewatch itself.
          has('stagewatch.sort_time'),
          ...this.fields.slice(0, field === null ? undefined : this.fields.indexOf(field)).map(has),
          ...excluded,
        ],
      },
    };
  }

  private search(request: estypes.SearchRequest): Promise<estypes.SearchResponse<JsonObject>> {
    const index = this.options.pattern;
    // An answer without a failed shard's documents would lose them in silence.
    return this.ask((client) =>
      client.search<JsonObject>({
        index,
        ignore_unavailable: true,
        allow_partial_search_results: false,
        ...request,
      }),
    );
  }

  private async ask<Answer>(request: (client: Client) => Promise<Answer>): Promise<Answer> {
    const { server, pattern, filter, isForeign } = this.options;
    try {
      return await request((this.client ??= await connect({ ...server, indexPrefix: '' })));
    } catch (cause) {
      const detail = messageOf(cause).slice(0, 300);
      if (statusOf(cause) === 400 && filter !== undefined)
        throw new StagewatchError(
          'bad_input',
          `--from-filter: the server refused it: ${detail}. Write a Lucene query, such as kubernetes.namespace:models.`,
        );
      if (statusOf(cause) === 403)
        throw new StagewatchError(
          'unavailable',
          `Reading ${this.description} was denied (403): ${detail}. Grant read and view_index_metadata on ${pattern}.`,
        );
      const error = explained(cause, locationOf(server.url));
      if (!(error instanceof StagewatchError && isForeign)) throw error;
      const message = error.message
        .replace(/(?<=--)(?=elasticsearch)/g, 'from-')
        .replace(/(?<=STAGEWATCH_)/g, 'FROM_');
      throw new StagewatchError(error.fault, message, { cause });
    }
  }
}

function msOf(hit: Hit | undefined): number {
  return Number(hit?.sort?.[0]);
}
