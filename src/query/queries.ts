import { isSilenced } from '../alerting/delivery-policy.js';
import { Silences } from '../alerting/silences.js';
import type { Alert } from '../core/model/alerts.js';
import { StagewatchError } from '../core/model/errors.js';
import type { LogEvent } from '../core/model/events.js';
import { keysMeantBy } from '../core/model/names.js';
import { nearMatches } from '../core/model/near-matches.js';
import { isProvisional, type SubmissionRecord } from '../core/model/observations.js';
import type { StageStatistics, Submission, Timeline } from '../core/model/timeline.js';
import { listed } from '../core/model/wording.js';
import { distributionsOf } from '../core/stats/distributions.js';
import { StageHistory } from '../core/stats/stage-history.js';
import { stageStatistics } from '../core/stats/stage-statistics.js';
import { compare, type Comparison } from '../core/timeline/findings/comparison.js';
import { findingsOf } from '../core/timeline/findings/findings.js';
import { reconcile } from '../core/timeline/reconcile.js';
import { hasEvidence } from '../core/timeline/submission-record.js';
import { type SortKey, sortTime, type Store } from '../storage/store.js';
import {
  type AlertsQuery,
  type ComparisonQuery,
  cursorOf,
  type EventsQuery,
  type StagesQuery,
  type SubmissionsQuery,
} from './inputs.js';
import type { Distribution } from './insight-schemas.js';

export interface Listing<Item> {
  items: Item[];
  /** Null on the last page. */
  next: string | null;
}

export class UnknownSubmission extends StagewatchError {
  constructor(
    spelling: string,
    readonly nearMatches: string[],
  ) {
    const hint =
      nearMatches.length === 0
        ? '`stagewatch submissions` lists those that are stored.'
        : `Did you mean ${listed(nearMatches, 'or')}?`;
    super('not_found', `No submission is called ${spelling}. ${hint}`);
  }
}

/** History is reused for this many times as long as it took to tally: a small store is always current, a large one never slow. */
const HISTORY_REUSE = 200;
const LEAST_STAGES_TO_REUSE = 10_000;

/** The questions that people ask, answered alike from any store. */
export class Queries {
  private kept: { history: StageHistory; until: number } | null = null;

  constructor(private readonly store: Store) {}

  async timeline(spelling: string): Promise<Timeline> {
    const timeline = reconcile(await this.recordOf(spelling));
    return {
      ...timeline,
      findings: findingsOf(timeline, timeline.runs.length === 0 ? undefined : await this.stageHistory()),
    };
  }

  async submissions({ limit, cursor, outcome, ...filter }: SubmissionsQuery): Promise<Listing<Submission>> {
    const having = outcome && { outcome, stage: filter.stage };
    const found = await this.store.submissions({ ...filter, having }, { limit: limit + 1, after: cursor });
    return listingOf(found, limit, ({ time, key }) => [sortTime(time), key]);
  }

  async events({
    limit,
    cursor,
    submission,
    developer,
    model,
    status,
    ...filter
  }: EventsQuery): Promise<Listing<LogEvent>> {
    let submissions =
      (developer ?? model ?? status) === undefined
        ? undefined
        : await this.store.submissionKeys({ developer, model, status });
    if (submission !== undefined) {
      const { key } = await this.recordOf(submission);
      submissions = submissions?.filter((each) => each === key) ?? [key];
    }
    const found = await this.store.events({ ...filter, submissions }, { limit: limit + 1, after: cursor });
    return listingOf(found, limit, ({ time, id }) => [sortTime(time), id]);
  }

  async stages({ limit, cursor, group_by, ...filter }: StagesQuery): Promise<Listing<StageStatistics>> {
    return stageListing(
      stageStatistics(await this.store.stageTallies(filter, group_by ?? null)),
      limit,
      cursor,
    );
  }

  async distributions({ limit, cursor, group_by, ...filter }: StagesQuery): Promise<Listing<Distribution>> {
    // Every timeline on the page asks for these, so they share the history behind its findings.
    const isHistory = Object.keys(filter).length === 0 && (group_by ?? 'model_size') === 'model_size';
    const tallies = isHistory
      ? (await this.stageHistory()).tallies
      : await this.store.stageTallies(filter, group_by ?? null);
    const grouped = group_by === undefined ? tallies.map((tally) => ({ ...tally, group: null })) : tallies;
    return stageListing(distributionsOf(grouped), limit, cursor);
  }

  async comparison({ a, b }: ComparisonQuery): Promise<Comparison> {
    return compare(reconcile(await this.recordOf(a)), reconcile(await this.recordOf(b)));
  }

  async alerts({ limit, cursor, submission, rule, ...filter }: AlertsQuery): Promise<Listing<Alert>> {
    const submissions = submission === undefined ? undefined : [(await this.recordOf(submission)).key];
    const [found, silences] = await Promise.all([
      this.store.records<Alert>(
        'alert',
        { ...filter, name: rule, submissions },
        { limit: limit + 1, after: cursor },
      ),
      new Silences(this.store).inForce(),
    ]);
    const alerts = found.map(({ body }) => ({
      ...body,
      silenced: body.state === 'firing' && isSilenced(body, silences, Date.now()),
    }));
    return listingOf(alerts, limit, ({ fired_at, id }) => [sortTime(fired_at), id]);
  }

  private async recordOf(spelling: string): Promise<SubmissionRecord> {
    const found = await findSubmissionRecord(this.store, spelling);
    if (found !== null) return found;
    const keys = storableKeys(spelling);
    const near = keys.length === 0 ? [] : nearMatches(keys.at(-1) ?? '', await this.store.submissionKeys({}));
    const submissionRecords = await Promise.all(near.map((key) => this.store.submissionRecord(key)));
    throw new UnknownSubmission(
      spelling,
      submissionRecords.flatMap((record) =>
        record === null ? [] : (reconcile(record).submission.id ?? record.key),
      ),
    );
  }

  private async stageHistory(): Promise<StageHistory> {
    const began = performance.now();
    if (this.kept !== null && began < this.kept.until) return this.kept.history;
    const tallies = await this.store.stageTallies({}, 'model_size');
    const costMs = performance.now() - began;
    const isLarge = tallies.reduce((stages, { count }) => stages + count, 0) >= LEAST_STAGES_TO_REUSE;
    const history = new StageHistory(tallies);
    this.kept = isLarge ? { history, until: began + costMs * HISTORY_REUSE } : null;
    return history;
  }
}

function storableKeys(spelling: string): string[] {
  return keysMeantBy(spelling).filter((key) => key !== '' && key.length < 300 && !isProvisional(key));
}

export async function findSubmissionRecord(store: Store, spelling: string): Promise<SubmissionRecord | null> {
  for (const key of storableKeys(spelling)) {
    const record = await store.submissionRecord(key);
    if (record !== null && hasEvidence(record)) return record;
  }
  return null;
}

function stageListing<Row extends StageStatistics>(
  rows: Row[],
  limit: number,
  cursor?: SortKey,
): Listing<Row> {
  const keyOf = ({ name, group = '' }: Row): SortKey => [0, `${name}\n${group}`];
  return listingOf(
    rows.filter((row) => keyOf(row)[1] > (cursor?.[1] ?? '')),
    limit,
    keyOf,
  );
}

/** `found` holds one more than the limit if there is a next page. */
export function listingOf<Item>(found: Item[], limit: number, keyOf: (item: Item) => SortKey): Listing<Item> {
  const items = found.slice(0, limit);
  const last = items.at(-1);
  return { items, next: found.length > limit && last !== undefined ? cursorOf(keyOf(last)) : null };
}
