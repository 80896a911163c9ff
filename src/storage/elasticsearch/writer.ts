import type { Client, estypes } from '@elastic/elasticsearch';
import { StagewatchError } from '../../core/model/errors.js';
import { type LogEvent, refOf, versionOf } from '../../core/model/events.js';
import { type Fact, FACT_KINDS } from '../../core/model/facts.js';
import {
  type Batch,
  isProvisional,
  type Observation,
  type SubmissionRecord,
} from '../../core/model/observations.js';
import { GONE } from '../../core/model/records.js';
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
import type { Clock } from '../../runtime/clock.js';
import type { Refusal } from '../store.js';
import { fromStored, type Stored, toStored } from '../stored-names.js';
import { operation, type Operation, sendBulk, type Settled } from './bulk.js';
import { indexError } from './connection.js';
import { eventDocument, factDocument, recordDocument } from './documents.js';
import { documentId, type Indices, recordId } from './indices.js';
import { onceStarted } from './starting-shards.js';

export interface SubmissionDocument {
  key: string;
  /** When anything last happened to its submission, in epoch milliseconds. */
  active: number;
  running: boolean;
  dossier: Stored<SubmissionRecord>;
}

/** A submission record as it was read, and what must still hold for it to be replaced. */
interface Held {
  record: SubmissionRecord;
  unchanged: { if_seq_no: number; if_primary_term: number } | null;
}

/** The writes that bring one submission up to date, in the order that they are sent. */
interface Operations {
  record: Operation[];
  facts: Operation[];
  cleanUp: Operation[];
}

type Update = Operations & { version: number };

const MOST_RACES = 10;
const MOST_RETIRED = 200;
const MOST_REMEMBERED = 10_000;

/** Every write is safe to repeat, and safe beside other writers. */
export class ElasticsearchWriter {
  constructor(
    private readonly client: Client,
    private readonly indices: Indices,
    private readonly clock: Clock,
    /** By key, the version of the record whose facts this process has written in full. The oldest is first. */
    private readonly factsWritten: Map<string, number> = new Map(),
  ) {}

  async write(batch: Batch): Promise<Refusal[]> {
    const now = this.now();
    // Side by side, since the server gives a request one thread for each shard. Neither may outlive the other's failure.
    const writes = [
      this.addEventsAndRecords(batch, now),
      this.addObservations(groupByKey(batch.observations), now),
    ];
    await Promise.allSettled(writes);
    return (await Promise.all(writes)).flat();
  }

  /** Derives the facts of every submission again. A fact that another writer has moved on meanwhile stays. */
  async rewriteFacts(): Promise<void> {
    const { client, indices } = this;
    const index = indices.submissionRecords;
    await client.indices.refresh({ index });
    for (let after: string | undefined = ''; after !== undefined;) {
      const request: estypes.SearchRequest = { index, sort: 'key', search_after: [after], size: 100 };
      const { hits } = await client.search<SubmissionDocument>({
        ...request,
        allow_partial_search_results: false,
      });
      const records = hits.hits.flatMap(({ _source }) => (_source ? fromStored(_source.dossier) : []));
      const operations = records.flatMap(
        (record) => this.putFacts(record, {}, this.now(), 'external_gte').operations,
      );
      const [refusal] = (await sendBulk(client, operations)).refusals;
      if (refusal)
        throw new StagewatchError('unavailable', `Elasticsearch refused ${refusal.id}: ${refusal.reason}.`);
      after = records.at(-1)?.key;
    }
    await client.indices.refresh({ index: indices.facts });
  }

  private now(): string {
    return new Date(this.clock.now()).toISOString();
  }

  private async addEventsAndRecords(batch: Batch, now: string): Promise<Refusal[]> {
    const { events, corrections, amendments = [], records = [] } = batch;
    const { client, indices } = this;
    const put = (event: LogEvent, source: Partial<Batch>, condition: object): Operation =>
      operation(
        source,
        { index: { _index: indices.ofEvent(refOf(event)), _id: event.id, ...condition } },
        eventDocument(event, now),
      );
    const stored = await sendBulk(client, [
      ...events.map((event) =>
        put(event, { events: [event] }, { version: versionOf(event), version_type: 'external' }),
      ),
      ...amendments.map((event) => put(event, { amendments: [event] }, {})),
      ...records.map((record) => {
        const target = {
          _index: indices.records,
          _id: recordId(record.kind, record.id),
          version: record.version,
          version_type: 'external_gte',
        } as const;
        return record.state === GONE
          ? operation({ records: [record] }, { delete: target })
          : operation({ records: [record] }, { index: target }, recordDocument(record, now));
      }),
    ]);
    const latest = new Map(corrections.map((correction) => [correction.event[0], correction]));
    const corrected = await sendBulk(
      client,
      [...latest.values()].map(({ event, submission, stage }) =>
        operation(
          { corrections: [{ event, submission, stage }] },
          { update: { _index: indices.ofEvent(event), _id: event[0], retry_on_conflict: 3 } },
          { doc: { submission: { key: submission }, stage: { name: stage } } },
        ),
      ),
    );
    return [...stored.refusals, ...corrected.refusals];
  }

  private async addObservations(arrivals: Map<string, Observation[]>, now: string): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    for (let race = 0; arrivals.size > 0; race++) {
      if (race === MOST_RACES) {
        throw new StagewatchError(
          'unavailable',
          `Other writers keep changing ${[...arrivals.keys()].join(', ')}. Try again.`,
        );
      }
      const updates = (await onceStarted(() => this.read([...arrivals.keys()]))).map((held) => {
        const { key } = held.record;
        return { key, ...this.updateOf(held, arrivals.get(key) ?? [], now) };
      });
      const send = (some: Update[], part: keyof Operations): Promise<Settled> =>
        sendBulk(
          this.client,
          some.flatMap((update) => update[part]),
        );
      const written = await send(updates, 'record');
      const won = updates.filter(({ key }) => !written.conflicts.has(key));
      const facts = await send(won, 'facts');
      await send(won, 'cleanUp');
      refusals.push(...written.refusals, ...facts.refusals);
      const isWhole = written.refusals.length + facts.refusals.length + facts.conflicts.size === 0;
      for (const { key, version } of won) {
        arrivals.delete(key);
        if (isWhole) this.factsWritten.set(key, version);
      }
      for (const oldest of this.factsWritten.keys())
        if (this.factsWritten.size > MOST_REMEMBERED) this.factsWritten.delete(oldest);
        else break;
    }
    return refusals;
  }

  private async read(keys: string[]): Promise<Held[]> {
    const { docs } = await this.client.mget<SubmissionDocument>({
      index: this.indices.submissionRecords,
      ids: keys.map(documentId),
    });
    return docs.map((doc, at) => {
      if ('error' in doc) throw indexError(doc.error, doc._index);
      const { _source, _seq_no: if_seq_no = 0, _primary_term: if_primary_term = 0 } = doc;
      return {
        record: _source ? fromStored(_source.dossier) : emptyRecord(keys[at] ?? doc._id),
        unchanged: _source ? { if_seq_no, if_primary_term } : null,
      };
    });
  }

  /**
   * Where this process wrote all the facts of the stored record, only those that differ are sent. Otherwise all are,
   * even when the record is as it was, since a crash may have come between a record and its facts.
   */
  private updateOf({ record: before, unchanged }: Held, arrivals: Observation[], now: string): Update {
    const { key } = before;
    const target = { _index: this.indices.submissionRecords, _id: key };
    const after = withinLimits(withObservations(before, arrivals));
    const { version } = after;
    const isWritten = this.factsWritten.get(key) === before.version && after !== before;
    this.factsWritten.delete(key);
    const isSpent = isProvisional(key) && !hasEvidence(after);
    if (isSpent && unchanged === null) return { version, record: [], facts: [], cleanUp: [] };

    const source = { observations: arrivals };
    const { timeline, operations } = this.putFacts(after, source, now);
    const current = new Set(operations.map(({ id }) => id));
    const earlier =
      after === before || !hasEvidence(before)
        ? []
        : this.putFacts({ ...before, version }, source, now).operations;
    const former = new Map(earlier.map(({ id, lines }) => [id, lines]));
    const retired = [...new Set([...before.retired.slice(-MOST_RETIRED), ...former.keys()])].filter(
      (id) => !current.has(id),
    );
    const document: SubmissionDocument = {
      key,
      active: lastActivityOf(timeline) ?? Date.parse(now),
      running: timeline.submission.running.length > 0,
      dossier: toStored({ ...after, retired }),
    };
    const put = unchanged === null ? { create: target } : { index: { ...target, ...unchanged } };
    const drop = (id: string): Operation => operation(source, { delete: this.factTarget(id, after) });
    return {
      version,
      record: after === before ? [] : [operation(source, put, document)],
      facts: [
        ...operations.filter(({ id, lines }) => !isWritten || former.get(id) !== lines),
        ...retired.filter((id) => !isWritten || former.has(id)).map(drop),
      ],
      cleanUp: isSpent ? [operation(source, { delete: target })] : [],
    };
  }

  /** With `external_gte`, facts of the same version are replaced too. */
  private putFacts(
    record: SubmissionRecord,
    source: Partial<Batch>,
    now: string,
    version_type: estypes.VersionType = 'external',
  ): { timeline: Timeline; operations: Operation[] } {
    const timeline = reconcile(record);
    const operations = allFacts(record, timeline).map((fact) => {
      const index = { ...this.factTarget(fact.id, record), version_type };
      return operation(source, { index }, factDocument(fact, timeline, now));
    });
    return { timeline, operations };
  }

  /** A fact's version is its submission record's, so a writer that fell behind cannot undo a newer one. */
  private factTarget(_id: string, { version }: SubmissionRecord): estypes.BulkOperationBase {
    return { _index: this.indices.facts, _id, version, version_type: 'external' };
  }
}

function allFacts(record: SubmissionRecord, timeline: Timeline): Fact[] {
  return hasEvidence(record) ? FACT_KINDS.flatMap((kind) => factsOf(timeline, kind)) : [];
}
